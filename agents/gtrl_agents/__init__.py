"""The papers' learners, and one way to make, train, evaluate, save and load any policy."""

from gtrl_agents.agent import Agent, make
from gtrl_agents.cross_play import CrossPlay, crossplay
from gtrl_agents.curves import Curves
from gtrl_agents.evaluation import Evaluation, evaluate
from gtrl_agents.exploitation import Exploitation, exploit
from gtrl_agents.statistics import Interval, interval
from gtrl_agents.storage import load, save
from gtrl_agents.training import train
from gtrl_envs.play.python_policy import PerAgent
from gtrl_envs.play.strategy import policies

__all__ = [
    "Agent",
    "CrossPlay",
    "Curves",
    "Evaluation",
    "Exploitation",
    "Interval",
    "PerAgent",
    "crossplay",
    "evaluate",
    "exploit",
    "interval",
    "load",
    "make",
    "policies",
    "save",
    "train",
]
