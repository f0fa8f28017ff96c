"""The papers' learners, and one way to make, train, evaluate, save and load any policy."""

from gtrl_agents.agent import Agent, make, policies
from gtrl_agents.evaluation import Evaluation, evaluate
from gtrl_agents.statistics import Interval, interval
from gtrl_agents.storage import load, save
from gtrl_agents.training import Curves, train
from gtrl_envs.core.policy import PerAgent

__all__ = [
    "Agent",
    "Curves",
    "Evaluation",
    "Interval",
    "PerAgent",
    "evaluate",
    "interval",
    "load",
    "make",
    "policies",
    "save",
    "train",
]
