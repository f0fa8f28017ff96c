"""The papers' experiments: one module a game, each defining `STUDY`."""
