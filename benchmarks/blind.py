"""`ippo` with nothing to see but the clock, which shows whether a task needs its observations.

gtrl benchmark --policy benchmarks.blind:train --out DIR
"""

import gtrl_agents
from gtrl_agents import Agent
from gtrl_agents.learners.neural.player import Ippo
from gtrl_envs.benchmark import Task
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import World
from gtrl_experiments.benchmark.entries import train_agent


class Blind(Ippo):
    @inlined
    def sense(self, world: World, i: int, inputs: Array) -> None:
        inputs[0] = min(world.t / 100, 2.0) - 1


def train(task: Task, seed: int) -> Agent:
    agent = gtrl_agents.make("ippo", task.make_batch(), seed)
    agent.kind = Blind
    train_agent(agent, task)
    return agent
