"""Crowdsensing: a server posts a price for each level of accuracy, and users answer it."""
