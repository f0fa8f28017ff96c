"""Registers games with Gymnasium and PettingZoo, without importing them."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from gtrl_envs.errors import unknown

if TYPE_CHECKING:
    from gtrl_envs.core.game import Game

    GameClass = type[Game[Any]]

_games: dict[str, "str | GameClass"] = {}
_ids: dict[str, str] = {}


def register(name: str, env_id: str, game: "str | GameClass") -> None:
    """Give a game every view. `game` is its class, or "module:Class" to import it on first use."""
    _games[env_id], _ids[name] = game, env_id
    # The views enforce the order of calls and check actions themselves, at far less cost.
    gymnasium.register(
        env_id,
        entry_point="gtrl_envs.views.single:SingleEnv",
        vector_entry_point="gtrl_envs.views.vector:VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"game": game},
    )
    for api, view in (("parallel", "parallel:ParallelEnv"), ("aec", "aec:AECEnv")):
        pettingzoo.register(api, env_id, f"gtrl_envs.views.{view}", kwargs={"game": game})


def entry_points(env_id: str) -> tuple[Callable[..., Any], ...]:
    """`env`, `raw_env` and `parallel_env`. The first two are alike: ours need no wrappers."""
    return tuple(partial(pettingzoo.make, api, env_id) for api in ("aec", "aec", "parallel"))


def games() -> dict[str, str]:
    """Each registered game's short name and id."""
    return dict(_ids)


def game_class(game: "str | GameClass") -> "GameClass":
    """The class for a short name, an id, Gymnasium's "module:id", or "module:Class"."""
    if not isinstance(game, str):
        return game
    module, _, name = game.rpartition(":")
    source = importlib.import_module(module) if module else None
    if isinstance(found := getattr(source, name, None), type):
        return found
    if _ids.get(name, name) not in _games:
        raise unknown("game", name, [*_ids, *_games])
    return game_class(_games[_ids.get(name, name)])


def make_game(game: "str | GameClass | Game[Any]", **parameters: Any) -> "Game[Any]":
    """A game with these parameters, among which may be a `preset`."""
    if not isinstance(game, str | type):
        return type(game)(game.config.replace(**parameters)) if parameters else game
    cls = game_class(game)
    return cls(cls.Config.of(**parameters))
