"""What all views share: construction, rendering and the state."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import flatdim

from gtrl_envs.core.arrays import Array, Bools, Ints
from gtrl_envs.core.config import MAX_CYCLES, count
from gtrl_envs.core.game import Game
from gtrl_envs.core.streams import check_seed
from gtrl_envs.errors import unknown
from gtrl_envs.jit.struct import Transient
from gtrl_envs.play.lineup import Lineup
from gtrl_envs.play.port import Interface, Port, states
from gtrl_envs.play.reconfiguring import reconfigure
from gtrl_envs.play.rewards import Rewards, check_rewards
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.registry import GameLike, game_class, make_game

if TYPE_CHECKING:
    from gtrl_envs.drawing.screen import Screen

RENDER_MODES = ["human", "rgb_array"]
EPISODE_OVER = "the episode is over: call reset() before step()"
#: Parameters of these names are reached only through `configure` and `game.config`.
_OWN_ATTRIBUTES = {"agents", "infos", "interface", "num_envs", "rewards", "roles", "simulation"}


@cache
def _keep_freed_memory() -> None:
    """Freeing one large, untouched block makes glibc keep freed memory for reuse. Otherwise each
    step's fresh arrays fault their pages in anew, and 1,024 dilemmas take four times as long."""
    np.empty(31 * 2**20, np.uint8)


def _attribute(name: str, read: Callable[["View"], object]) -> property:
    """Assigning it calls `configure`. A `__setattr__` would slow down every step."""
    return property(read, lambda view, value: view.configure(**{name: value}))


def _expose_parameters(game: Game) -> None:
    for name in game.Config.parameters():
        if not hasattr(View, name) and name not in _OWN_ATTRIBUTES:
            setattr(View, name, _attribute(name, attrgetter(f"game.config.{name}")))


class View(Transient):
    """A simulation in which some agents are left to the user.

    Every view takes the game's parameters and `preset` as keywords, and these:

    control: the role, or the one agent, that the user plays.
    opponent: who plays the rest: a policy, a name, a `Mixture`, or a dict by role or agent.
    tabular: show the numbered states and actions that the tabular learners use.
    reward: for any role, a function `(reward, obs, info)` that gives its new rewards.
    render_mode: "human", "rgb_array" or None.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}  # noqa: RUF012
    #: Whether a single controller plays all exposed agents, as in Gymnasium.
    central = False
    #: Whether it exposes only one role, unless `control` names another.
    one_role = False
    one_world = False

    max_cycles = _attribute("max_cycles", attrgetter("game.max_cycles"))
    control = _attribute("control", attrgetter("_control"))
    opponent = _attribute("opponent", attrgetter("simulation.lineup.opponent"))
    reward = _attribute("reward", attrgetter("simulation.lineup.rewards"))
    threads = _attribute("threads", attrgetter("simulation.threads"))
    tabular = _attribute("tabular", attrgetter("interface.tabular"))
    flat_actions = _attribute("flat_actions", attrgetter("interface.flat_actions"))

    def __init__(
        self,
        game: "GameLike | Lineup",
        num_envs: int = 1,
        /,
        *,
        control: str | None = None,
        opponent: object = None,
        tabular: bool = False,
        flat_actions: bool = False,
        reward: Rewards | None = None,
        render_mode: str | None = None,
        threads: int = 1,
        **parameters: object,
    ) -> None:
        if "max_episode_steps" in parameters:  # Gymnasium's word for it
            limit = count("max_episode_steps", parameters.pop("max_episode_steps"), MAX_CYCLES)
            own = count("max_cycles", parameters.get("max_cycles") or limit, MAX_CYCLES)
            parameters["max_cycles"] = min(limit, own)
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.interface = Interface(central=self.central, tabular=tabular, flat_actions=flat_actions)
        if not isinstance(lineup := game, Lineup):
            self._check_keywords(lineup, parameters)
            lineup = Lineup.of(make_game(lineup, **parameters), control, opponent, self.one_role)
            lineup = replace(lineup, rewards=check_rewards(lineup.game, reward))
        if threads != 1 and self.one_world:
            raise ValueError(f"threads={threads!r} has no effect on one world; they share out many")
        self.simulation = Simulation(lineup, num_envs, threads, self.interface)
        self._control = control
        self.render_mode: str | None = render_mode
        self.state_space = self.game.state_space
        self.metadata = {
            "name": f"{self.game.name}_v{self.game.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": self.game.render_fps,
        }
        _expose_parameters(self.game)
        _keep_freed_memory()

    @property
    def game(self) -> Game:
        return self.simulation.lineup.game

    @contextmanager
    def lent_to(self, lineup: Lineup) -> Iterator[Simulation]:
        """Play other opponents for a while, beneath any wrappers. The own episode then goes on."""
        own, uncached = dict(vars(self)), self.__getstate__()
        vars(self).clear()
        vars(self).update(uncached)
        try:
            self.simulation = Simulation(lineup, interface=self.interface)
            with closing(self):
                yield self.simulation
        finally:
            config = self.game.config  # which a wrapper may have changed
            vars(self).clear()
            vars(self).update(own)
            before, after = self.game.config.describe(), config.describe()
            self.configure(**{k: getattr(config, k) for k in after if after[k] != before[k]})

    def _check_keywords(self, game: GameLike, parameters: Mapping[str, object]) -> None:
        """A slip may be meant for the view as well as for the game."""
        config = game_class(game).Config
        for name in parameters.keys() - {"preset", *config.parameters(), *config.aliases}:
            views = [cls for cls in type(self).__mro__ if issubclass(cls, View)]
            own = [p for cls in views for p in inspect.signature(cls).parameters.values()]
            keywords = [p.name for p in own if p.default is not p.empty]
            if name in keywords and "simulation" in vars(self):
                raise ValueError(f"{name} cannot change; make a new environment")
            raise unknown("parameter", name, [*config.parameters(), "preset", *keywords])

    def configure(self, **parameters: object) -> None:
        """Change the game's parameters, from the next step. Assigning one does the same.

        What cannot change in a running game is refused by name, and then nothing changes.
        """
        self._check_keywords(self.game, parameters)
        reconfigure(self.simulation, parameters)
        if "_screen" in vars(self):
            self._screen.game, self._screen.renderers = self.game, {}

    def _assign(self, name: str, value: object) -> None:
        """`set_attr`, where a name that the view does not have is more likely a slip than news."""
        if hasattr(self, name):
            setattr(self, name, value)
        else:
            self.configure(**{name: value})

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        _expose_parameters(self.game)

    def _require_start(self, call: str) -> None:
        if not self.simulation.started:
            raise ResetNeeded(f"call reset() before {call}()")

    def _states(self, which: Ints | None = None) -> Array:
        self._require_start("state")
        return states(self.simulation.world, which)

    @cached_property
    def _screen(self) -> "Screen":
        from gtrl_envs.drawing.screen import Screen

        return Screen(self.game)

    def _render(self, world: int = 0) -> Any:
        self._require_start("render")
        if self.render_mode == "human":
            return self._screen.show(self.simulation.world, world, self.metadata["render_fps"])
        return self._screen.frame(self.simulation.world, world)

    def render(self) -> Any:
        """An RGB frame in `rgb_array` mode. In `human` mode, `reset` and `step` draw unasked."""
        if self.render_mode is None:
            warnings.warn("to render, pass render_mode='human' or 'rgb_array'", stacklevel=2)
            return None
        return self._render()

    def close(self, **_: object) -> None:
        self.simulation.close()
        if (screen := vars(self).pop("_screen", None)) is not None:
            screen.close()


class CentralView(View):
    """A view with one controller, and so one port with one slot."""

    central = one_role = True

    @property
    def port(self) -> Port:
        (port,) = self.simulation.ports.values()
        return port

    def _action_masks(self) -> Bools:
        """One row a slot, as sb3-contrib's MaskablePPO asks."""
        port = self.port
        masks, n_slots = port.agent_infos().get("action_mask"), len(port) * port.n_slots
        if masks is None:
            return np.ones((n_slots, flatdim(port.action_space)), bool)
        return masks.astype(bool).reshape(n_slots, -1)

    def _info_columns(self) -> dict[str, Array]:
        """Live arrays, world first. The agent axis goes where there is only one agent."""
        own = {
            key: rows[:, 0] if rows.shape[1] == 1 else rows
            for key, rows in self.port.agent_infos().items()
        }
        return own | self.simulation.world.infos()


def consecutive_seeds(seed: Any, n: int) -> list[int | None] | None:
    """Gymnasium's and Stable-Baselines3's convention: one seed stands for `seed + i`."""
    if seed is None:
        return None
    return list(seed) if np.ndim(seed) else [check_seed(seed) + i for i in range(n)]


def reset_mask(options: Mapping[str, object] | None, n: int) -> Bools | None:
    """The worlds that `reset` is to restart, if not all."""
    given = options.get("reset_mask") if isinstance(options, Mapping) else None
    if given is None:
        return None
    if (mask := np.asarray(given)).dtype != bool or mask.shape != (n,):
        raise ValueError(f"reset_mask must be {n} booleans, got {given!r}")
    return mask
