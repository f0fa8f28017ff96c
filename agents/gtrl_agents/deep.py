"""Stable-Baselines3's PPO and DQN as policies, with settings that work on each game.

Importing this module loads no PyTorch. Training or loading a model needs the `sb3` extra.
"""

import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from tqdm import tqdm

from gtrl_agents.environment import Environment
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.config import Config, count, flag, real, whole
from gtrl_envs.core.game import Game
from gtrl_envs.files import atomic
from gtrl_envs.play.lineup import agents_of
from gtrl_envs.play.port import stacked

FilePath = str | os.PathLike[str]


def _library() -> Any:
    import gtrl_envs.sb3  # noqa: F401, I001  (says what to install if the extra is missing)
    import stable_baselines3

    return stable_baselines3


class Model:
    """A Stable-Baselines3 model as a policy: shared by a role's agents, or their one controller."""

    name = "model"
    #: It keeps nothing between steps, so `evaluate` may give it many worlds at once.
    stateless = True

    def __init__(self, model: Any, env: Any, control: str | None = None) -> None:
        environment = Environment.of(env)
        self.model, self.game, view = model, environment.game, environment.view
        # A model may be meant as the opponent of the agents that `env` leaves to its caller.
        whom = control or (view.control if view else self.game.control)
        self.lineup = environment.lineup
        self.role = (
            next(iter(agents_of(self.game, whom))) if whom else self.lineup.place_of(None).role
        )
        usual = self.role == next(iter(agents_of(self.game, None)))
        self.control: str = whom or (self.game.control if usual else self.role)
        self.view = "agent" if model is None else self._trained_view()

    def _trained_view(self) -> str:
        role = self.game.roles[self.role]
        seen, played = self.model.observation_space, self.model.action_space
        if (seen, played) == (role.observation_space, role.action_space):
            return "agent"
        joint: Any = stacked(role.action_space, role.count)
        flat = joint.dtype.kind == "i" and getattr(played, "n", 0) == np.prod(
            joint.nvec, dtype=float
        )
        if flat or played == joint:
            if role.centre_sees_state and seen == self.game.state_space:
                return "state"
            if seen == stacked(role.observation_space, role.count):
                return "team"
        raise ValueError(
            f"the model sees {seen} and plays {played}, but this game's {self.role} "
            f"sees {role.observation_space} and plays {role.action_space} (without tabular=True)"
        )

    def act(self, obs: Array, state: Array) -> Array:
        space = self.game.roles[self.role].action_space
        seen = (state if self.view == "state" else obs).reshape(
            -1, *self.model.observation_space.shape
        )
        actions = self.model.predict(seen, deterministic=True)[0]
        if self.view != "agent" and actions.ndim == 1:  # one Discrete action for the whole team
            joint: Any = stacked(space, obs.shape[1])
            actions = np.stack(np.unravel_index(actions, joint.nvec), axis=1)
        return np.reshape(actions, obs.shape[:2] + (space.shape or ()))

    def save(self, path: FilePath) -> None:
        self.model.gtrl_seat = {"game": self.game.name, "control": self.control}
        with atomic(path) as file:
            self.model.save(file)


def is_model(path: FilePath) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "policy.pth").exists()


def _description(path: FilePath) -> Any:
    return json.loads(zipfile.Path(path, "data").read_text())


def saved_control(path: FilePath, game: Game) -> str | None:
    """Whom a model was trained to play, if it was saved by `Model.save`."""
    seat = _description(path).get("gtrl_seat", {"game": game.name, "control": None})
    if seat["game"] != game.name:
        raise ValueError(f"{path} holds a model for {seat['game']}, not for {game.name}")
    return seat["control"]  # type: ignore[no-any-return]


def load(path: FilePath, env: Any, control: str | None = None) -> Model:
    """Read a model. Stable-Baselines3's files hold pickles, so load only those you trust."""
    library = _library()
    game = Environment.of(env).game
    trained = saved_control(path, game)
    control = control or trained
    if trained and agents_of(game, trained).keys() != agents_of(game, control).keys():
        raise ValueError(f"{path} was trained to play {trained}, not {control}")
    module = _description(path)["policy_class"]["__module__"]
    algorithm = next((a for a in ("DQN", "SAC", "TD3") if f".{a.lower()}." in module), "PPO")
    with Path(path).open("rb") as file:
        return Model(getattr(library, algorithm).load(file, device="cpu"), game, control)


class _Shared(Config):
    n_slots: int = whole(384, 1, 2**20, "Agents stepped at once, over as many worlds as it takes.")
    learning_rate: float = real(1e-3, "(0, 1]", "Adam's step size.")
    gamma: float | None = real(None, "[0, 1]", "Discount; by default the game's.")
    width: int = whole(64, 1, 4096, "Units in each of the two hidden layers.")


class PpoParams(_Shared):
    n_steps: int = whole(32, 2, 2**16, "Steps of each slot between updates.")
    batch_size: int = whole(1024, 2, 2**24, "Samples in a minibatch.")
    n_epochs: int = whole(4, 1, 100, "Passes over each rollout.")
    gae_lambda: float = real(0.9, "[0, 1]", "λ of the advantage estimate.")
    ent_coef: float = real(0.005, "[0, 10]", "Weight of the entropy bonus.")
    log_std_init: float = real(-0.5, "[-10, 2]", "Starting log deviation of continuous actions.")
    anneal: bool = flag(True, "Lower the learning rate in a line, to a twentieth.")


#: For each game, the discount and the samples to train on when none are given.
GAMES = {
    "pursuit": (0.99, 3_000_000),
    "network_dilemma": (0.9, 500_000),
    "slice_handover": (0.5, 1_000_000),
    "crowdsensing": (0.5, 1_000_000),
    "anti_jamming": (0.7, 500_000),
}
OTHER_GAMES = 0.99, 500_000


class Learner(Model):
    """One network, shared by the agents that `control` names."""

    Params: ClassVar[type[Config]]
    budget: ClassVar[Mapping[str, int]] = {"steps": OTHER_GAMES[1]}

    def __init__(
        self, env: Any, control: str | None = None, seed: int = 0, **settings: Any
    ) -> None:
        super().__init__(None, env, control)
        self.library = _library()
        self.params: Any = self.parameters(**settings)
        self.seed = seed % 2**32
        usual_gamma, self.usual_samples = GAMES.get(self.game.name, OTHER_GAMES)
        self.gamma = usual_gamma if self.params.gamma is None else self.params.gamma

    @classmethod
    def parameters(cls, **values: Any) -> Any:
        return cls.Params.of(**values)

    @property
    def steps(self) -> int:
        """Samples in the latest call of `learn`."""
        return 0 if self.model is None else int(self.model.num_timesteps)

    def build(self, env: Any) -> Any:
        raise NotImplementedError

    def learn(
        self, samples: int | None = None, opponent: Any = None, *, progress: bool = False
    ) -> None:
        """Train on this many samples, each one agent's step in one world."""
        from stable_baselines3.common.vec_env import VecNormalize

        from gtrl_envs.sb3 import make_vec_env

        total = count("steps", self.usual_samples if samples is None else samples, 10**12)
        lineup = self.lineup.played_by([self], None, opponent)
        (place,) = lineup.controlled
        lineup = replace(lineup, controlled=(replace(place, policy=None),))
        n_worlds = max(self.params.n_slots // len(place.agents), 1)
        # Only rewards are normalised, so the saved model needs no statistics beside it.
        env = VecNormalize(
            make_vec_env(lineup, n_worlds, shared=True), norm_obs=False, gamma=self.gamma
        )
        if self.model is None:
            self.model = self.build(env)
        else:
            self.model.set_env(env)
            self.model.set_random_seed((self.seed + self.model.num_timesteps) % 2**32)
        bar = tqdm(desc=f"training {self.name}", total=total, unit_scale=True, disable=not progress)
        with bar, closing(env):
            self.model.learn(total, lambda *_: bar.update(min(env.num_envs, total - bar.n)) or True)


class Ppo(Learner):
    """Stable-Baselines3's PPO, one network for the role."""

    name = "ppo"
    Params = PpoParams

    def build(self, env: Any) -> Any:
        params = self.params
        rate = params.learning_rate
        return self.library.PPO(
            "MlpPolicy",
            env,
            learning_rate=self.library.common.utils.LinearSchedule(
                rate, rate * (0.05 if params.anneal else 1), 1
            ),
            n_steps=params.n_steps,
            batch_size=params.batch_size,
            n_epochs=params.n_epochs,
            gamma=self.gamma,
            gae_lambda=params.gae_lambda,
            ent_coef=params.ent_coef,
            policy_kwargs={"net_arch": [params.width] * 2, "log_std_init": params.log_std_init},
            seed=self.seed,
            device="cpu",
        )


class DqnParams(_Shared):
    n_slots: int = whole(48, 1, 2**20, "Agents stepped at once, over as many worlds as it takes.")
    batch_size: int = whole(256, 1, 2**24, "Samples in a minibatch.")
    exploration_fraction: float = real(0.3, "(0, 1]", "Share of training over which ε falls.")


class Dqn(Learner):
    """Stable-Baselines3's DQN, one network for the role. It needs a Discrete action."""

    name = "dqn"
    Params = DqnParams

    def build(self, env: Any) -> Any:
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError(f"dqn needs a Discrete action, but this game has {env.action_space}")
        return self.library.DQN(
            "MlpPolicy",
            env,
            learning_rate=self.params.learning_rate,
            buffer_size=200_000,
            batch_size=self.params.batch_size,
            gamma=self.gamma,
            train_freq=2,
            target_update_interval=100 * env.num_envs,
            exploration_fraction=self.params.exploration_fraction,
            policy_kwargs={"net_arch": [self.params.width] * 2},
            seed=self.seed,
            device="cpu",
        )


ALGORITHMS: dict[str, type[Learner]] = {"ppo": Ppo, "dqn": Dqn}


def train_in_turns(
    learners: Sequence[Learner], turns: int, samples: int, *, progress: bool = False
) -> None:
    """Train one network a role, each in turn against the latest of the others.

    A role whose network has not had its first turn is played by its scripted default.
    """
    for _ in range(count("turns", turns, 10**6)):
        for learner in learners:
            rivals = {o.role: o for o in learners if o is not learner and o.model is not None}
            learner.learn(samples, rivals, progress=progress)
