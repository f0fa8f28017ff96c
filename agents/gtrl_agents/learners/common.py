"""The learners that every game has, unless it has its own of the same name."""

from gtrl_agents.learners import tabular
from gtrl_agents.learners.neural.player import Ippo, Mappo

LEARNERS = tabular.LEARNERS | {"ippo": Ippo, "mappo": Mappo}
