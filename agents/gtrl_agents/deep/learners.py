"""Stable-Baselines3's PPO and DQN, with settings that work on each game."""

import io
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, ClassVar

from gymnasium import spaces

from gtrl_agents.curves import Curves
from gtrl_agents.deep.model import Model
from gtrl_agents.deep.normalizing import store_normalizer
from gtrl_agents.deep.sampling import Algorithm
from gtrl_agents.environment import AnyEnv
from gtrl_agents.origin import Origin
from gtrl_agents.progress import progress_bar
from gtrl_agents.tensorboard import Board
from gtrl_envs.core.config import Config, count, flag, real, whole
from gtrl_envs.core.streams import check_seed


def library() -> ModuleType:
    import gtrl_envs.sb3  # noqa: F401, I001  (says what to install if the extra is missing)
    import stable_baselines3

    module: ModuleType = stable_baselines3
    return module


class _Shared(Config):
    n_slots: int = whole(384, 1, 2**20, "Agents stepped at once, over as many worlds as it takes.")
    learning_rate: float = real(1e-3, "(0, 1]", "Adam's step size.")
    gamma: float | None = real(None, "[0, 1]", "Discount; by default the game's.")
    width: int = whole(64, 1, 4096, "Units in each of the two hidden layers.")
    deterministic: bool = flag(False, "Play the likeliest action, rather than a sampled one.")


class PpoParams(_Shared):
    """The settings of `Ppo`, which `gtrl list GAME` shows."""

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
        self, env: AnyEnv, control: str | None = None, seed: int = 0, **settings: object
    ) -> None:
        self.params = self.parameters(**settings)
        super().__init__(None, env, control, deterministic=self.params.deterministic)
        if (view := self.environment.view) and view.interface.coded:
            raise ValueError(f"{self.name} needs an environment without tabular or flat_actions")
        library()
        self.seed = check_seed(seed) % 2**32
        #: Samples trained on.
        self.steps = 0
        usual_gamma, self.usual_samples = GAMES.get(self.game.name, OTHER_GAMES)
        self.gamma = usual_gamma if self.params.gamma is None else self.params.gamma

    @classmethod
    def parameters(cls, **values: Any) -> Any:
        return cls.Params.of(**values)

    def description(self) -> dict[str, object]:
        own = {"name": self.name, "seed": self.seed, "steps": self.steps}
        return super().description() | {"learner": own | {"parameters": self.params.describe()}}

    def build(self, env: AnyEnv) -> Algorithm:
        raise NotImplementedError

    def worlds_for(self, n_agents: int) -> int:
        return max(int(self.params.n_slots) // n_agents, 1)

    def learn(
        self,
        samples: int | None = None,
        opponent: object = None,
        *,
        window: int | None = None,
        callback: object = None,
        tensorboard: str | os.PathLike[str] | None = None,
        progress: bool = False,
    ) -> Curves | None:
        """Train on this many samples, each one agent's step in one world.

        Behind a wrapper there are no curves, and the worlds are copies that step one by one.

        opponent: who plays the other agents, if not the environment's own opponent.
        window: about how many samples stand behind each point of the curves.
        callback: whatever the library's own `learn` takes.
        tensorboard: a folder for the library's figures, and the game's own metrics.
        """
        import torch
        from stable_baselines3.common.callbacks import ConvertCallback
        from stable_baselines3.common.vec_env import VecNormalize

        from gtrl_agents.deep.wrapped import vectorised
        from gtrl_envs.sb3 import make_vec_env

        total = count("steps", self.usual_samples if samples is None else samples, 10**12)
        environment, curves, board = self.environment, None, None
        if environment.view is None and environment.wrapped is not None and opponent is not None:
            raise ValueError("a foreign environment has no place for an opponent")
        lineup = environment.lineup.played_by([self], None, opponent)
        (place,) = lineup.controlled
        lineup = replace(lineup, controlled=(replace(place, policy=None),))
        n_worlds = self.worlds_for(len(place.agents))
        with ExitStack() as stack:
            # More threads gain nothing on networks this small, and would change the results.
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
            if environment.wrapped is None:
                env = stack.enter_context(closing(make_vec_env(lineup, n_worlds, shared=True)))
                tally = env.simulation.count()
                tally.window = max((window or total // 1000) // env.num_envs, 1)
                curves = partial(Curves.pooled, tally, env.num_envs)
                if tensorboard is not None:
                    board = stack.enter_context(closing(Board(tensorboard, curves, self.steps)))
            else:
                env = vectorised(environment, lineup, n_worlds, stack)
            # Only rewards are normalised. A later call goes on from their statistics.
            before, self.normalize = (
                self.normalize,
                VecNormalize(env, norm_obs=False, gamma=self.gamma),
            )
            if self.model is None:
                self.model = self.build(self.normalize)
            else:
                self.normalize.ret_rms = before.ret_rms
                if self.model.n_envs != env.num_envs:  # only loading gives it other buffers
                    self.model.save(file := io.BytesIO())
                    file.seek(0)
                    self.model = type(self.model).load(file, self.normalize, device="cpu")
                self.model.set_env(self.normalize)
                self.model.set_random_seed((self.seed + self.steps) % 2**32)
            store_normalizer(self.model, self.normalize)  # for the files that callbacks save
            self.model.tensorboard_log = tensorboard and os.fspath(tensorboard)
            self.trained_in, self.game = Origin.of(lineup), lineup.game
            bar = stack.enter_context(
                progress_bar(progress, f"training {self.name}", total, "samples")
            )

            def on_step(*_: object) -> bool:
                self.steps += env.num_envs
                bar.update(min(env.num_envs, total - bar.n))
                if board:
                    board.update()
                return True

            theirs = callback if isinstance(callback, list) else [callback] if callback else []
            callbacks = [ConvertCallback(c) if callable(c) else c for c in (on_step, *theirs)]
            self.model.learn(total, callbacks)
        return curves() if curves else None


class Ppo(Learner):
    """Stable-Baselines3's PPO, one network for the role."""

    name = "ppo"
    Params = PpoParams

    def build(self, env: AnyEnv) -> Algorithm:
        params = self.params
        rate = params.learning_rate
        return library().PPO(
            "MlpPolicy",
            env,
            learning_rate=library().common.utils.LinearSchedule(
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
    """The settings of `Dqn`, which `gtrl list GAME` shows."""

    n_slots: int = whole(48, 1, 2**20, "Agents stepped at once, over as many worlds as it takes.")
    batch_size: int = whole(256, 1, 2**24, "Samples in a minibatch.")
    exploration_fraction: float = real(0.3, "(0, 1]", "Share of training over which ε falls.")


class Dqn(Learner):
    """Stable-Baselines3's DQN, one network for the role. It needs a Discrete action."""

    name = "dqn"
    Params = DqnParams

    def build(self, env: AnyEnv) -> Algorithm:
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError(f"dqn needs a Discrete action, but this game has {env.action_space}")
        return library().DQN(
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
            learner.learn(samples, rivals or None, progress=progress)
