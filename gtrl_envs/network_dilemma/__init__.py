"""A two-action game, by default the prisoner's dilemma, between the neighbours of a network."""
