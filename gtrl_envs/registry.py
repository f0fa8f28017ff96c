"""Registers games, their policies and their references, without importing any of them."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import gymnasium
import pettingzoo

from gtrl_envs.errors import unknown

if TYPE_CHECKING:
    from gtrl_envs.core.game import Game

GameLike: TypeAlias = "str | type[Game] | Game"
#: Classes of players, by role and name.
Policies = Mapping[str, Mapping[str, type]]
#: The learners that every game has, unless it has its own of the same name.
COMMON_POLICIES = "gtrl_agents.learners.common:LEARNERS"


class Registration(NamedTuple):
    env_id: str
    game: "str | type[Game]"
    policies: list[str | Policies]
    reference: str | Callable[..., object] | None


_registered: dict[str, Registration] = {}


def register(
    name: str,
    env_id: str,
    game: "str | type[Game]",
    *,
    policies: str | Policies | list[str | Policies] | None = None,
    reference: str | Callable[..., object] | None = None,
) -> None:
    """Give a game every view. Write "module:name" for anything, to import it on first use.

    game: its class.
    policies: classes of players by role and name, beyond the game's `scripted`; or a list of such.
    reference: a function from a `gtrl_baselines.Trial` to a `Reference`, which holds the regret.
    """
    tables = policies if isinstance(policies, list) else [policies or {}]
    _registered[name] = Registration(env_id, game, tables, reference)
    register_views(env_id, {"game": game})


def register_views(env_id: str, keywords: dict[str, object]) -> None:
    # The views enforce the order of calls and check actions themselves, at far less cost.
    gymnasium.register(
        env_id,
        entry_point="gtrl_envs.views.single:SingleEnv",
        vector_entry_point="gtrl_envs.views.vector:VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs=keywords,
    )
    for api, view in (("parallel", "parallel:ParallelEnv"), ("aec", "aec:AECEnv")):
        pettingzoo.register(api, env_id, f"gtrl_envs.views.{view}", kwargs=keywords)


def entry_points(env_id: str) -> tuple[Callable[..., object], ...]:
    """`env`, `raw_env` and `parallel_env`. The first two are alike: ours need no wrappers."""
    return tuple(partial(pettingzoo.make, api, env_id) for api in ("aec", "aec", "parallel"))


def games() -> dict[str, str]:
    """Each registered game's short name and id."""
    return {name: each.env_id for name, each in _registered.items()}


def game_class(game: GameLike) -> "type[Game]":
    """The class for a short name, an id, Gymnasium's "module:id", or "module:Class"."""
    if not isinstance(game, str):
        return game if isinstance(game, type) else type(game)
    module, _, name = game.rpartition(":")
    source = importlib.import_module(module) if module else None
    if isinstance(found := getattr(source, name, None), type):
        return found
    # A saved agent knows its game by the class's own name, which need not be the registered one.
    known = {getattr(each.game, "name", k): each for k, each in _registered.items()}
    known |= _registered | {each.env_id: each for each in _registered.values()}
    if name not in known:
        raise unknown("game", name, known)
    return game_class(known[name].game)


def make_game(game: GameLike, **parameters: Any) -> "Game":
    """A game with these parameters, among which may be a `preset`."""
    if not isinstance(game, str | type):
        return type(game)(game.config.replace(**parameters)) if parameters else game
    cls = game_class(game)
    return cls(cls.Config.of(**parameters))


def _registration(game: "Game | type[Game]") -> Registration:
    """That of the game's class, or of its nearest base that has one."""
    for cls in game_class(game).__mro__:
        for name, each in _registered.items():
            if each.game in (cls, f"{cls.__module__}:{cls.__name__}") or name == vars(cls).get(
                "name"
            ):
                return each
    return Registration("", "", [], None)


def policies(game: "Game | type[Game]", role: str) -> dict[str, type]:
    found = dict(pkgutil.resolve_name(COMMON_POLICIES))
    for table in _registration(game).policies:
        found |= (pkgutil.resolve_name(table) if isinstance(table, str) else table).get(role, {})
    return found


def reference(game: "Game") -> Callable[..., object] | None:
    found = _registration(game).reference
    return pkgutil.resolve_name(found) if isinstance(found, str) else found
