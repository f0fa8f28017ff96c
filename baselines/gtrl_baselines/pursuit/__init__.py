"""Pursuers that solve a matrix game at every step."""

from gtrl_baselines.pursuit.planner import Planner

POLICIES = {"pursuer": {"game": Planner}}
