"""Sweeps, the papers' experiments, figures and the `gtrl` command."""
