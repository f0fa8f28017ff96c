"""Game-theoretic reinforcement-learning environments. Importing the package registers them."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gtrl_envs.benchmark import Task, task, tasks
from gtrl_envs.play.mixture import Mixture
from gtrl_envs.registry import GameLike, games, make_game, register, register_views

if TYPE_CHECKING:
    from gtrl_envs.views.batch import BatchEnv

__all__ = ["Mixture", "Task", "games", "make_batch", "make_game", "register", "task", "tasks"]

register(
    "pursuit",
    "gtrl/Pursuit-v0",
    "gtrl_envs.pursuit.game:Pursuit",
    policies=["gtrl_baselines.pursuit:POLICIES", "gtrl_agents.learners.pursuit:POLICIES"],
)
register(
    "network_dilemma",
    "gtrl/NetworkDilemma-v0",
    "gtrl_envs.network_dilemma.game:NetworkDilemma",
    policies="gtrl_agents.learners.network_dilemma:POLICIES",
    reference="gtrl_baselines.network_dilemma:reference",
)
register(
    "slice_handover",
    "gtrl/SliceHandover-v0",
    "gtrl_envs.slice_handover.game:SliceHandover",
    policies=[
        "gtrl_baselines.slice_handover:POLICIES",
        "gtrl_agents.learners.slice_handover:POLICIES",
    ],
    reference="gtrl_baselines.slice_handover:reference",
)
register(
    "crowdsensing",
    "gtrl/Crowdsensing-v0",
    "gtrl_envs.crowdsensing.game:Crowdsensing",
    policies=["gtrl_baselines.crowdsensing:POLICIES", "gtrl_agents.learners.crowdsensing:POLICIES"],
    reference="gtrl_baselines.crowdsensing:reference",
)
register(
    "anti_jamming",
    "gtrl/AntiJamming-v0",
    "gtrl_envs.anti_jamming.game:AntiJamming",
    policies=["gtrl_baselines.anti_jamming:POLICIES", "gtrl_agents.learners.anti_jamming:POLICIES"],
    reference="gtrl_agents.learners.anti_jamming:reference",
)
for _task in tasks().values():
    register_views(_task.id, {"game": _task.game, **_task.options})


def __getattr__(name: str) -> ModuleType:
    """The bridges load their libraries, so each is imported only when it is first used."""
    if name not in ("benchmarl", "jax", "sb3", "torchrl"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def make_batch(game: GameLike, num_envs: int = 1, **options: Any) -> "BatchEnv":
    """Many worlds of a game behind one array interface. See `BatchEnv` for the options."""
    from gtrl_envs.views.batch import BatchEnv

    return BatchEnv(game, num_envs, **options)
