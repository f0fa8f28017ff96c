"""The interfaces through which users meet a game. Each is written once, for all games."""
