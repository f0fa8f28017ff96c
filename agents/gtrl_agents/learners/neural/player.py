"""The neural learner as a player: it acts and records in the loop, and updates in `prepare`."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from gymnasium import spaces

from gtrl_agents.learners.neural.actions import Actions, Weights
from gtrl_agents.learners.neural.network import Inputs, Network
from gtrl_agents.learners.neural.params import GAMES, HORIZON, NeuralParams
from gtrl_agents.learners.neural.rollout import Rollout, estimate_advantages
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Game, Seat, World
from gtrl_envs.core.player import Player, check_alike
from gtrl_envs.errors import missing_extra
from gtrl_envs.jit.struct import Struct, across

FIRST_LOG_DEVIATION = -0.5


class Design(Struct):
    """The networks of a seat. The critic has no inputs unless it is `central`."""

    def __init__(self, seat: Seat, params: NeuralParams, central: bool) -> None:
        super().__init__(seat.n_worlds)
        self.observation = Inputs(seat.role.observation_space)
        self.n_indices = seat.role.count if params.agent_index else 0
        self.actions = Actions(seat.role.action_space)
        n_inputs, n_outputs = self.observation.stop + self.n_indices, self.actions.n_outputs + 1
        self.actor = Network(len(self), n_inputs, params.width, n_outputs, params.recurrent)
        self.central = central
        state_space = seat.world.game.state_space if central else spaces.Discrete(1)
        self.state = Inputs(state_space, n_inputs)
        n_inputs = self.state.stop if central else 0
        self.critic = Network(len(self), n_inputs, params.width, 1, params.recurrent)

    def blank(self) -> dict[str, Array]:
        n_deviations = self.actions.n_outputs if self.actions.continuous else 0
        return {
            "actor": np.zeros((3, self.actor.size + n_deviations), np.float32),
            "critic": np.zeros((3, self.critic.size if self.central else 0), np.float32),
            "returns": np.array([0.0, 1.0]),
            "updates": np.zeros(2, np.int64),
        }


class Ippo(Player[World, NeuralParams]):
    """PPO with one network for the role, in which each agent values its own observation."""

    Params = NeuralParams
    memory: Weights
    budget: ClassVar[Mapping[str, int]] = {"steps": 500_000}
    #: Whether the value comes from a second network, which also sees the global state.
    central: ClassVar[bool] = False

    @classmethod
    def defaults_in(cls, game: Game) -> Mapping[str, object]:
        return GAMES[game.name][1] if game.name in GAMES else {}

    @classmethod
    def budget_in(cls, game: Game) -> Mapping[str, int]:
        return {"steps": GAMES[game.name][0]} if game.name in GAMES else cls.budget

    @classmethod
    def pooled_worlds(cls, params: NeuralParams, n_agents: int, n_given: int) -> int:
        horizon = 2 * HORIZON if params.recurrent else HORIZON
        usual = max(params.rollout // (horizon * n_agents), 1)
        if n_given > 1:
            usual = min(usual, n_given) if params.recurrent else n_given
        return params.n_worlds or usual

    @classmethod
    def shape(cls, seat: Seat, params: NeuralParams) -> dict[str, object]:
        design = Design(seat, params, False)
        actions = "continuous" if design.actions.continuous else "discrete"
        return {"inputs": design.state.first, actions: design.actions.sizes.tolist()}

    @classmethod
    def new_memory(cls, seat: Seat, params: NeuralParams) -> dict[str, Array]:
        return Design(seat, params, cls.central).blank()

    @classmethod
    def randomise(
        cls, seat: Seat, params: NeuralParams, arrays: Mapping[str, Array], seed: int
    ) -> None:
        design, rng = Design(seat, params, cls.central), np.random.default_rng(seed)
        design.actor.randomise(arrays["actor"][0], rng)
        arrays["actor"][0, design.actor.size :] = FIRST_LOG_DEVIATION
        if cls.central:
            design.critic.randomise(arrays["critic"][0], rng)

    @classmethod
    def check_memory(cls, seat: Seat, params: NeuralParams, arrays: Mapping[str, Array]) -> None:
        """The critic may be for a game of another size, as only training needs it."""
        blank, critic = cls.new_memory(seat, params), arrays.get("critic", np.zeros(0))
        check_alike(arrays, blank | {"critic": np.zeros((3, critic.size // 3), np.float32)})
        if arrays["returns"][1] <= 0 or any(
            arrays[k][2].min(initial=0) < 0 for k in ("actor", "critic")
        ):
            raise ValueError("a deviation or a second moment is negative")

    def setup(self, seat: Seat, params: NeuralParams) -> None:
        if self.central and seat.world.game.name == "foreign":
            raise ValueError("mappo needs the global state of one of our games; use ippo here")
        self.params, self.reads_world = params, False
        self.sampled = self.learning or not params.deterministic
        self.design = design = Design(seat, params, self.central and self.learning)
        if design.central and self.memory.critic.shape[-1] != design.critic.size:
            raise ValueError("this mappo's critic is for a state of another size; use ippo there")
        if self.learning:
            require_torch()
        n_agents = len(seat.agents)
        horizon = max(params.rollout // (len(self) * n_agents), 1) if self.learning else 1
        if self.learning and params.recurrent and horizon == 1:
            raise ValueError(
                f"rollout={params.rollout} is one move for each of {len(self) * n_agents:,} "
                "agents, which cannot train a memory: raise rollout, or train in fewer worlds"
            )
        n_units = params.width if params.recurrent else 0
        self.rollout = Rollout(
            len(self),
            n_agents,
            horizon,
            inputs=design.actor.n_inputs,
            critic_inputs=design.critic.n_inputs,
            actions=len(design.actions.sizes),
            masks=self.team.mask.shape[-1],
            memory=n_units,
        )
        self.memories = self.each((n_agents, 2, n_units), np.float32)  # the actor's, the critic's
        # For a look at an observation that no move follows.
        self.last_inputs = self.each(design.actor.n_inputs, np.float32)
        self.last_critic_inputs = self.each(design.critic.n_inputs, np.float32)
        self.waiting = self.each(dtype=bool)  # its turn has come, and its rollout is full

    def prepare(self) -> None:
        """Once every world has filled its rollout, learn from them all."""
        if across(self.waiting).all():
            from gtrl_agents.learners.neural.ppo import update

            estimate_advantages(self.rollout, self.params.gamma, self.params.gae_lambda)
            design = self.design
            critic = design.critic if design.central else None
            update(
                self.rollout,
                self.memory[0],
                design.actor,
                critic,
                design.actions,
                self.params,
                self.salts[0],
            )
            self.rollout.n, self.waiting = 0, False

    def take_over(self, arrays: Mapping[str, Array]) -> None:
        """Otherwise calls that are shorter than a rollout would never learn."""
        rollout = self.rollout
        kept = {name: arrays.get(f"rollout.{name}", rows) for name, rows in rollout.rows().items()}
        if any(kept[k].shape != rows.shape for k, rows in rollout.rows().items()) or np.ptp(
            kept["n"]
        ):
            return
        for name, rows in kept.items():
            setattr(rollout, name, rows)
        self.check_episode()
        if n := int(kept["n"][0]):
            # What followed the last move was never seen, so the move's own value stands in.
            cut = ~rollout.ends[:, n - 1] & (n < rollout.horizon)
            rollout.next_values[cut, :, n - 1] = rollout.values[cut, :, n - 1]
            rollout.ends[:, n - 1] = True

    def remembers(self) -> bool:
        return self.params.recurrent

    def check_episode(self) -> None:
        if not 0 <= np.min(self.rollout.n) <= np.max(self.rollout.n) <= self.rollout.horizon:
            raise ValueError("its rollout has more moves than room")

    @inlined
    def ready(self, world: World) -> bool:
        return not self.waiting

    @kernel
    def begin(self, world: World) -> None:
        self.memories[:] = 0.0
        self.waiting = self.learning and self.rollout.n == self.rollout.horizon

    @inlined
    def sense(self, world: World, i: int, inputs: Array) -> None:
        self.design.observation.write(self.team.observation[i], inputs)

    @kernel
    def look(self, world: World, k: int, inputs: Array, critic_inputs: Array) -> float:
        """Run the networks on what the seat's k-th agent sees, and return the value."""
        design, i, memory = self.design, self.agents[k], self.memory
        self.sense(world, i, inputs)
        for index in range(design.n_indices):
            inputs[design.observation.stop + index] = index == i
        design.actor.forward(memory.actor[0], inputs, self.memories[k, 0])
        value = design.actor.outputs[design.actions.n_outputs]
        if design.central:
            for d in range(design.state.first):
                critic_inputs[d] = inputs[d]
            if k == 0:
                world.write_state()
            design.state.write(world.state, critic_inputs)
            design.critic.forward(memory.critic[0], critic_inputs, self.memories[k, 1])
            value = design.critic.outputs[0]
        return float(memory.returns[0] + memory.returns[1] * value)

    @kernel
    def act(self, world: World) -> None:
        design, rollout, t = self.design, self.rollout, self.rollout.n
        outputs, deviations = design.actor.outputs, self.memory.actor[0, design.actor.size :]
        for k in range(len(self.agents)):
            i = self.agents[k]
            for unit in range(self.memories.shape[2] if t == 0 else 0):
                for network in range(2):
                    rollout.memories[k, network, unit] = self.memories[k, network, unit]
            rollout.values[k, t] = self.look(
                world, k, rollout.inputs[k, t], rollout.critic_inputs[k, t]
            )
            if t > 0 and not rollout.ends[t - 1]:
                rollout.next_values[k, t - 1] = rollout.values[k, t]
            design.actor.remember(self.memories[k, 0])
            design.critic.remember(self.memories[k, 1])
            for action in range(rollout.masks.shape[2]):
                rollout.masks[k, t, action] = allowed = self.team.mask[i, action] != 0
                outputs[action] = outputs[action] if allowed else -math.inf
            drawn = rollout.actions[k, t]
            rollout.log_chances[k, t] = design.actions.draw(
                outputs, deviations, self.stream, self.sampled, drawn
            )
            design.actions.play(drawn, self.team.action[i])

    @kernel
    def learn(self, world: World, terminated: bool, truncated: bool) -> None:
        if not self.learning:
            return
        rollout, t = self.rollout, self.rollout.n
        rollout.n, rollout.ends[t] = t + 1, terminated or truncated
        full = rollout.n == rollout.horizon
        for k in range(len(self.agents)):
            rollout.rewards[k, t], rollout.next_values[k, t] = self.team.reward[self.agents[k]], 0.0
            if (truncated or full) and not terminated:  # otherwise the next move finds the value
                rollout.next_values[k, t] = self.look(
                    world, k, self.last_inputs, self.last_critic_inputs
                )
        self.waiting = full and not rollout.ends[t]


class Mappo(Ippo):
    """PPO with one actor for the role, and a critic that also sees the global state."""

    central = True


def require_torch() -> None:
    try:
        import torch  # noqa: F401
    except ImportError as error:
        raise missing_extra("Training ippo or mappo", "torch") from error
