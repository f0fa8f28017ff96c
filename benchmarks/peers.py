"""The peers' workloads. Each runs in the environment that `duels` names for it."""

import itertools
import os
from typing import Any

import numpy as np

from benchmarks import loops
from benchmarks.timing import Work, rate


def mpe_parallel() -> Work:
    from mpe2 import simple_tag_v4

    return loops.parallel_steps(simple_tag_v4.parallel_env())


def mpe_aec() -> Work:
    from mpe2 import simple_tag_v4

    return loops.aec_cycles(simple_tag_v4.env())


def mpe_frames() -> Work:
    """Only the drawing is counted, which favours the peer."""
    from mpe2 import simple_tag_v4

    env = simple_tag_v4.parallel_env(render_mode="rgb_array")
    env.reset(seed=0)
    return lambda: env.render() is not None


def mpe_ppo_share() -> Work:
    import supersuit
    from mpe2 import simple_tag_v4

    env = supersuit.pettingzoo_env_to_vec_env_v1(
        supersuit.pad_observations_v0(simple_tag_v4.parallel_env())
    )
    return loops.ppo_share(supersuit.concat_vec_envs_v1(env, 96, base_class="stable_baselines3"))


def cartpole() -> Work:
    import gymnasium

    return loops.gymnasium_steps(gymnasium.make("CartPole-v1"))


def mobile() -> Work:
    import gymnasium

    return loops.gymnasium_steps(gymnasium.make("mobile_env:mobile-small-central-v0"), 16)


def do_nothing() -> Work:
    """A ParallelEnv of 100 agents that reads every action, and returns fresh rows and infos."""
    from gymnasium import spaces
    from pettingzoo import ParallelEnv

    class Idle(ParallelEnv):
        def __init__(self) -> None:
            self.agents = self.possible_agents = [f"node_{i}" for i in range(100)]
            self.space = spaces.Discrete(2)

        def action_space(self, agent: str) -> Any:
            return self.space

        def reset(self, seed: Any = None, options: Any = None) -> None:
            pass

        def step(self, actions: dict[str, Any]) -> Any:
            agents = self.agents
            self.read = np.array([actions[agent] for agent in agents])
            observations = dict(zip(agents, np.zeros((100, 3), int), strict=False))
            rewards, ends = dict.fromkeys(agents, 0.0), dict.fromkeys(agents, False)
            return observations, rewards, ends, ends.copy(), {agent: {} for agent in agents}

    return loops.parallel_steps(Idle())


def _jaxmarl(n_worlds: int, n_steps: int) -> Work:
    os.environ["XLA_FLAGS"] = "--xla_cpu_use_thunk_runtime=false"
    import jax
    import jaxmarl

    env = jaxmarl.make("MPE_simple_tag_v3")
    keys = jax.random.split(jax.random.PRNGKey(0), n_steps * n_worlds).reshape(n_steps, n_worlds, 2)
    rng = np.random.default_rng(0)
    actions = jax.device_put({a: rng.integers(0, 5, (n_steps, n_worlds)) for a in env.agents})
    _, state = jax.vmap(env.reset)(keys[0])

    def step(state: Any, inputs: Any) -> Any:
        observations, state, rewards, dones, _ = jax.vmap(env.step)(inputs[0], state, inputs[1])
        return state, (observations, rewards, dones)  # as outputs, or they are compiled away

    play = jax.jit(lambda state: jax.lax.scan(step, state, (keys, actions)))

    def work() -> int:
        nonlocal state
        state, _ = jax.block_until_ready(play(state))
        return n_worlds * n_steps

    return work


def jaxmarl() -> Work:
    """The fastest of several batch sizes and scan lengths."""
    workloads = [_jaxmarl(*shape) for shape in itertools.product((64, 256, 1024), (1, 25))]
    for work in workloads:
        work()
    return max(workloads, key=lambda work: rate(work, 0.3))


def egttools() -> Work:
    """The population is mixed anew every few rounds, as like neighbours cost it no work."""
    from egttools.games import NormalFormNetworkGame
    from egttools.numerical.structure import NetworkSync

    side = 50
    steps = ((0, 1), (1, 0), (0, -1), (-1, 0))
    lattice = {
        r * side + c: [(r + dr) % side * side + (c + dc) % side for dr, dc in steps]
        for r, c in np.ndindex(side, side)
    }
    game = NormalFormNetworkGame(1, np.array([[1.0, 0.0], [1.2, 0.0]]))
    network = NetworkSync(2, 10.0, 0.0, lattice, game, 1000)

    def work() -> int:
        network.initialize()
        for _ in range(3):
            network.update_population()
        return 3 * side * side

    work.game = game  # the C++ side keeps only a reference
    return work


def _mushroom(world: Any) -> Work:
    from mushroom_rl.algorithms.value import SARSALambda
    from mushroom_rl.core import Core
    from mushroom_rl.policy import EpsGreedy
    from mushroom_rl.utils.parameters import Parameter

    core = Core(SARSALambda(world.info, EpsGreedy(Parameter(0.1)), Parameter(0.1), 0.85), world)

    def work() -> int:
        core.learn(n_steps=2000, n_steps_per_fit=1, quiet=True)
        return 2000

    return work


def mushroom_mdp() -> Work:
    """A random MDP with the anti-jamming user's 96 states and 12 actions."""
    from mushroom_rl.environments import FiniteMDP

    rng = np.random.default_rng(0)
    return _mushroom(FiniteMDP(rng.dirichlet(np.ones(96), (96, 12)), rng.random((96, 12, 96))))


def mushroom_grid() -> Work:
    """A deterministic grid world, with a table of about the same size."""
    from mushroom_rl.environments import GridWorld

    return _mushroom(GridWorld(height=17, width=17, goal=(16, 16)))


def openspiel() -> Work:
    """Two Q-learners at tic-tac-toe. Every move leads to one update."""
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    env = rl_environment.Environment("tic_tac_toe")
    learners = [QLearner(player, env.action_spec()["num_actions"]) for player in range(2)]

    def work() -> int:
        turn, moves = env.reset(), 0
        while not turn.last():
            turn = env.step([learners[turn.observations["current_player"]].step(turn).action])
            moves += 1
        for learner in learners:
            learner.step(turn)
        return moves

    return work
