"""Game-theoretic reinforcement-learning environments. Importing the package registers them."""

from typing import TYPE_CHECKING, Any

from gtrl_envs.registry import games, make_game, register

if TYPE_CHECKING:
    from gtrl_envs.views.batch import BatchEnv

__all__ = ["games", "make_batch", "make_game", "register"]

register("pursuit", "gtrl/Pursuit-v0", "gtrl_envs.pursuit.game:Pursuit")
register(
    "network_dilemma", "gtrl/NetworkDilemma-v0", "gtrl_envs.network_dilemma.game:NetworkDilemma"
)
register("slice_handover", "gtrl/SliceHandover-v0", "gtrl_envs.slice_handover.game:SliceHandover")
register("crowdsensing", "gtrl/Crowdsensing-v0", "gtrl_envs.crowdsensing.game:Crowdsensing")
register("anti_jamming", "gtrl/AntiJamming-v0", "gtrl_envs.anti_jamming.game:AntiJamming")


def make_batch(game: Any, num_envs: int = 1, **options: Any) -> "BatchEnv":
    """Many worlds of a game behind one array interface. See `BatchEnv` for the options."""
    from gtrl_envs.views.batch import BatchEnv

    return BatchEnv(game, num_envs, **options)
