"""What the author of a game or of a compiled policy needs."""
