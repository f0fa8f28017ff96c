"""Stable-Baselines3 and sb3-contrib models as policies, and PPO and DQN set up for each game.

Importing this package loads no PyTorch. Training or loading a model needs the `sb3` extra.
"""

from gtrl_agents.deep.files import is_model, load, saved_control
from gtrl_agents.deep.learners import (
    ALGORITHMS,
    GAMES,
    Dqn,
    DqnParams,
    Learner,
    Ppo,
    PpoParams,
    train_in_turns,
)
from gtrl_agents.deep.model import Model

__all__ = [
    "ALGORITHMS",
    "GAMES",
    "Dqn",
    "DqnParams",
    "Learner",
    "Model",
    "Ppo",
    "PpoParams",
    "is_model",
    "load",
    "saved_control",
    "train_in_turns",
]
