"""PettingZoo's module-style entry points for `gtrl/NetworkDilemma-v0`."""

from gtrl_envs.registry import entry_points

env, raw_env, parallel_env = entry_points("gtrl/NetworkDilemma-v0")
