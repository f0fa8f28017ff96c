"""The tabular learners, and each game's own."""
