"""Drawing shared by all renderers. Importing any module here but `palette` loads pygame."""
