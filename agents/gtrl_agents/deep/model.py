"""A trained model as a policy."""

import math
import os
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from gymnasium import spaces

from gtrl_agents.deep import sampling
from gtrl_agents.deep.normalizing import (
    Normalizer,
    is_normalized,
    store_normalizer,
    stored_normalizer,
)
from gtrl_agents.deep.sampling import Algorithm
from gtrl_agents.environment import AnyEnv, Environment, alike
from gtrl_agents.origin import Origin
from gtrl_agents.stepwise.foreign import Foreign
from gtrl_envs.core.arrays import Array, Bools
from gtrl_envs.core.config import checked, read_flag
from gtrl_envs.core.game import Game, Seat, Space, bounds
from gtrl_envs.files import atomic
from gtrl_envs.play.lineup import place_named
from gtrl_envs.play.port import stacked

FilePath = str | os.PathLike[str]


class Model:
    """Shared by a role's agents, or their one controller, whichever it was trained as.

    It samples its actions, from the episode's seed, unless it is `deterministic`.
    normalize: the `VecNormalize` that it was trained under, if the model no longer has it.
    """

    name = "model"
    #: Each seat keeps its own memory, so `evaluate` may give it many worlds at once.
    stateless = True

    def __init__(
        self,
        model: Algorithm,
        env: AnyEnv,
        control: str | None = None,
        *,
        deterministic: bool = False,
        normalize: Normalizer = None,
    ) -> None:
        self.environment = environment = Environment.of(env)
        self.model, self.game, view = model, environment.game, environment.view
        self.deterministic = checked("deterministic", deterministic, "true or false", read_flag)
        self.trained_in: Origin | None = None
        # It may be meant as the opponent of the agents that `env` leaves to its caller.
        whom = control or (view.control if view else None)
        self.role = (place_named(self.game, whom) if whom else environment.place_of(None)).role
        usual = self.role == place_named(self.game, None).role and (view is None or view.one_role)
        self.control: str = whom or (self.game.control if usual else self.role)
        self.normalize: Normalizer = None
        if model is not None:
            self.adopt(model, normalize)

    def adopt(self, model: Algorithm, normalize: Normalizer) -> None:
        normalize = normalize or model.get_vec_normalize_env() or stored_normalizer(model)
        self.model, self.normalize = model, normalize
        if self.normalize is None and is_normalized(model):
            raise ValueError(
                "the model was trained under VecNormalize, whose statistics it does not hold: "
                "pass it as normalize=, or save it with the model, beside it, as vecnormalize.pkl"
            )
        self.view_in(self.game, self.game.roles[self.role].count)

    def view_in(self, game: Game, n_agents: int) -> str:
        """Whether the model sees one `agent`, a `team` side by side, or the `state`."""
        seen, played = self.model.observation_space, self.model.action_space
        role = game.roles[self.role]
        own: tuple[Space, ...] = role.observation_space, role.action_space
        own = game.spaces(game.names[0]) if isinstance(game, Foreign) else own
        if alike(seen, own[0]) and played == own[1]:
            return "agent"
        if not isinstance(game, Foreign):
            joint = stacked(role.action_space, n_agents)
            flat = isinstance(joint, spaces.MultiDiscrete) and math.prod(joint.nvec.tolist())
            if played == joint or (isinstance(played, spaces.Discrete) and played.n == flat):
                if role.centre_sees_state and alike(seen, game.state_space):
                    return "state"
                if alike(seen, stacked(role.observation_space, n_agents)):
                    return "team"
        changes = self.trained_in.note("It", game) if self.trained_in else []
        raise ValueError(
            f"the model sees {seen} and plays {played}, but this game's {self.role} sees "
            f"{own[0]} and plays {own[1]} (without tabular=True). {' '.join(changes)}".strip()
        )

    def for_seat(self, seat: Seat) -> "Seated":
        game = seat.world.game
        if game.name != self.game.name or seat.role.name != self.role:
            raise ValueError(
                f"the model is for the {self.role} of {self.game.name}, "
                f"and cannot play the {seat.role.name} of {game.name}"
            )
        return Seated(self, game, len(seat.agents))

    @cached_property
    def _own(self) -> "Seated":
        return Seated(self, self.game, self.game.roles[self.role].count)

    def reset(self, worlds: Bools | None = None) -> None:
        """In a loop of your own, call this as episodes begin, to clear a recurrent memory."""
        self._own.forget(slice(None) if worlds is None else worlds)

    def act(
        self, obs: Array, state: Array | None = None, info: Mapping[str, Array] | None = None
    ) -> Array:
        """`obs` is `(worlds, agents, ...)`. Some models need the `state`, or the `action_mask`."""
        return self._own.act_with_state(obs, np.ones(len(obs), bool), info or {}, state)

    def save(self, path: FilePath) -> None:
        """The library's own format, with the observations' statistics and the game inside."""
        self.model.gtrl_seat = self.description()
        store_normalizer(self.model, self.normalize)
        with atomic(path) as file:
            self.model.save(file)

    def description(self) -> dict[str, object]:
        origin = self.trained_in and self.trained_in._asdict()
        return {"game": self.game.name, "control": self.control, "trained_in": origin}


class Seated:
    """A model at one seat, with the memory and the noise of each of its worlds."""

    def __init__(self, policy: Model, game: Game, n_agents: int) -> None:
        if policy.model is None:
            raise ValueError(f"this {policy.name} has not been trained: call its learn() first")
        self.policy, self.view = policy, policy.view_in(game, n_agents)
        self.space = game.roles[policy.role].action_space
        self.masked = game.roles[policy.role].masked and sampling.is_masked(policy.model)
        self.seeds: Array = np.zeros(0, np.uint64)
        self.memory: sampling.Memory = None
        # A driver works out the state and the infos only for an `act` that names them.
        needs_more = self.view == "state" or self.masked
        self.act = self.act_with_state if needs_more else self.act_on_observations

    def reset(self, worlds: Bools, seeds: Array) -> None:
        self.seeds = np.resize(self.seeds, len(worlds))
        self.seeds[worlds] = seeds[worlds]
        self.forget(worlds)

    def forget(self, worlds: Bools | slice) -> None:
        for part in self.memory or ():
            part.reshape(len(part), len(self.seeds), -1)[:, worlds] = 0

    def act_on_observations(self, obs: Array, worlds: Bools) -> Array:
        return self.act_with_state(obs, worlds, {}, None)

    def act_with_state(
        self, obs: Array, worlds: Bools, info: Mapping[str, Array], state: Array | None
    ) -> Array:
        policy, model = self.policy, self.policy.model
        if self.view == "state" and state is None:
            raise ValueError("this model sees the global state: pass it as `state`")
        seen = np.reshape(
            obs if state is None or self.view != "state" else state,
            (-1, *model.observation_space.shape),
        )
        if policy.normalize is not None:
            seen = policy.normalize.normalize_obs(seen)
        if len(self.seeds) != len(obs):  # nobody gave seeds
            self.seeds, self.memory = (
                np.random.SeedSequence().generate_state(len(obs), np.uint64),
                None,
            )
        per_world = len(seen) // len(obs)
        rows = (self.seeds[:, None] + np.arange(per_world, dtype=np.uint64)).ravel()
        self.seeds[worlds] += np.uint64(per_world)
        mask = self._mask(info["action_mask"]) if self.masked and "action_mask" in info else None
        actions, memory = sampling.predict(
            model, seen, mask, self.memory, None if policy.deterministic else rows
        )
        for new, old in zip(memory or (), self.memory or (), strict=False):
            new[:, ~worlds.repeat(per_world)] = old[:, ~worlds.repeat(per_world)]
        self.memory = memory
        if self.view == "agent":
            return actions.reshape(obs.shape[:2] + actions.shape[1:])
        if actions.ndim == 1:  # one Discrete action for the whole team
            radices = np.tile(bounds(self.space)[1] + 1, obs.shape[1]).astype(int).tolist()
            actions = np.stack(np.unravel_index(actions, radices), axis=1)
        return actions.reshape(obs.shape[:2] + (self.space.shape or ()))

    def _mask(self, masks: Array) -> Array:
        """From `(worlds, agents, actions)` to the model's own rows and actions."""
        if self.view == "agent":
            return masks.reshape(-1, masks.shape[-1]).astype(bool)
        if not isinstance(self.policy.model.action_space, spaces.Discrete):
            return masks.reshape(len(masks), -1).astype(bool)
        joint = masks[:, 0]
        for agent in range(1, masks.shape[1]):
            joint = (joint[:, :, None] * masks[:, None, agent]).reshape(len(masks), -1)
        return joint.astype(bool)
