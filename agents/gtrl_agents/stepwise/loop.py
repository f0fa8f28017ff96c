"""Plays wrapped and foreign environments through their own `reset` and `step`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pettingzoo

from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.stepwise.adapters import FromAEC, FromGymnasium
from gtrl_agents.stepwise.foreign import ByName, Foreign, Name
from gtrl_agents.stepwise.proxy import Proxy
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import entry
from gtrl_envs.core.game import World, mean_of
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.jit.struct import Struct, across
from gtrl_envs.play.lineup import Lineup, Place, without
from gtrl_envs.play.port import states
from gtrl_envs.play.python_policy import Extras
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.play.tally import METRICS, ROUNDS, Ledger, Tally
from gtrl_envs.views.base import View

#: The counted policy's reward for a round, and whether the episode ended with it.
Rounds = Iterator[tuple[float, bool]]


class Gauge(Struct):
    """Passes on the game's metrics. A wrapper's step may be several rounds, added up `beneath`."""

    def __init__(self, tally: Tally, beneath: Ledger) -> None:
        super().__init__(1)
        self.tally, self.beneath = tally, beneath
        self.averaged = np.array([how == "mean" for how in tally.metrics.values()], bool)
        self.n_rounds = self.each()  # of the episode so far


@entry
def _record(gauge: Gauge, world: World, reward: float, over: bool) -> bool:
    step, episode = gauge.beneath.sums, gauge.tally.episodes.sums
    gauge.n_rounds += step[ROUNDS]
    # A step that is longer than the episode's others moves a mean further, and a shorter one less.
    excess = (episode[ROUNDS] + 1) * step[ROUNDS] / max(gauge.n_rounds, 1.0) - 1
    for m in range(len(gauge.averaged)):
        value = step[METRICS + m]
        if gauge.averaged[m]:
            value /= max(step[ROUNDS], 1.0)
            value += excess * (value - episode[METRICS + m] / max(episode[ROUNDS], 1.0))
        world.metrics[m] = value
    step[:] = 0.0
    gauge.n_rounds *= not over
    gauge.tally.record(world, reward, over)
    return gauge.tally.ready()


@entry
def _surplus(tally: Tally, world: World) -> float:
    """A game may score a team otherwise than by its members' mean."""
    return tally.earned(world) - mean_of(tally.rewards, tally.agents)


class StepwiseLoop:
    """Stands in for a `Simulation` of one world. Each exposed agent is played by a proxy.

    Beneath the wrappers, one of our games gets a new world, with the lineup's other opponents.
    """

    def __init__(self, environment: Environment, lineup: Lineup, episode: int | None) -> None:
        """It trains, unless it is for this `episode` of an evaluation."""
        self.env, self.view, game = environment.wrapped, environment.view, lineup.game
        self.options = environment.options and dict(environment.options)
        self.rounds, self.episodes = np.zeros((2, 1), np.int64)
        self.proxies: dict[Proxy, list[Name]] = {}
        training = episode is None

        def spared(lineup: Lineup) -> Lineup:
            return lineup if training else lineup.afresh(episode)

        lineup = spared(lineup)
        first, exposed = lineup.controlled[0], environment.lineup.controlled
        with ExitStack() as self._loan:
            if isinstance(game, Foreign):
                if isinstance(ours := self.env.unwrapped, View):
                    self._loan.enter_context(ours.lent_to(spared(ours.simulation.lineup)))
                self.world, self.counted = game.make_world(1), game.names
                for i, name in enumerate(game.names):  # they may take turns, or leave, one by one
                    self._add(replace(first, agents=np.array([i])), self.world, [name], training)
                for name, place, other in game.others(lineup.opponent, spared):
                    self._add(place, other.make_world(1), [name], False)
                beneath = Ledger(1, METRICS, 1)
            elif self.view:
                hidden = tuple(without(lineup.opponents, exposed))
                inner = replace(lineup, controlled=exposed, opponents=hidden)
                simulation = self._loan.enter_context(self.view.lent_to(inner))
                self.world, beneath = simulation.world, simulation.count().windows
                self.world.opponents = lineup.sole_opponents
                for k, place in enumerate(without(lineup.places, hidden)):
                    names: list[Name] = [f"{place.role}_{i}" for i in place.agents]
                    self._add(place, self.world, names, training and k < len(lineup.controlled))
                self.counted = next(iter(self.proxies.values()))
            self.tally = Tally(1, self.world.seat(first.role, first.agents))
            fixed = Gauge(self.tally, beneath), self.world
            self._record = partial(_record.code(signature_of(*fixed, 0.0, False)), *fixed)
            self.close = self._loan.pop_all().close
        self.players = [proxy.player for proxy in self.proxies]
        self._t, self._phase = across(self.world.t), across(self.world.phase)

    def _add(self, place: Place, world: World, names: list[Name], training: bool) -> None:
        if training and isinstance(place.policy, Strategy) and place.policy.runs > 1:
            raise ValueError(
                f"a wrapped or foreign environment is one world, but {place.policy.name} has "
                f"{place.policy.runs} runs; make one agent for each seed"
            )
        self.proxies[proxy := Proxy(place, world, training=training)] = names
        if proxy.driver:
            self._loan.callback(setattr, proxy.driver, "busy", False)

    def seed(self, seeds: Sequence[int]) -> None:
        for proxy in self.proxies:
            proxy.match.seed(0, seeds[0])
        self._rounds = self._forever(seeds[0])

    def run(self, rounds: int, episodes: int) -> None:
        while self.rounds[0] < rounds and self.episodes[0] < episodes:
            reward, over = next(self._rounds)
            if not self._record(float(reward), bool(over)):
                self.tally.prepare()
            self.rounds[0] += 1
            self.episodes[0] += over

    def _forever(self, seed: int | None) -> Rounds:
        env, view = self.env, self.view
        if isinstance(env, gymnasium.Env):
            port = next(iter(view.simulation.ports.values())) if view else None
            names = [*map(port.name, range(len(port.agents)))] if port else self.counted
            joint = bool(getattr(type(next(iter(self.proxies)).player), "joint", False))
            env = FromGymnasium(env, list(names), port, joint)
        elif isinstance(env, pettingzoo.AECEnv) and view is not None:
            env = FromAEC(env)
        while True:
            yield from (self._turns if isinstance(env, pettingzoo.AECEnv) else self._phases)(
                env, seed
            )
            seed = None

    def _gather(self, proxy: Proxy, obs: ByName, infos: ByName) -> tuple[Array, Extras]:
        names, game = self.proxies[proxy], proxy.seat.world.game
        if isinstance(game, Foreign) and not proxy.driver:
            return game.numbered(names[0], obs[names[0]], infos[names[0]])

        def column(key: str) -> Array:
            return np.array([[infos[name][key] for name in names]])

        extras = {
            "state": lambda: states(self.world) if self.view else np.array([self.env.state()]),
            "info": lambda: {key: column(key) for key in infos[names[0]]},
        }
        if "action_mask" in infos[names[0]]:
            extras["mask"] = lambda: column("action_mask")
        return np.array([[obs[name] for name in names]]), extras

    def _act(self, names: Sequence[Name], obs: ByName, infos: ByName) -> ByName:
        """The actions of those among these agents whose turn it is."""
        actions: ByName = {}
        for proxy, own in self.proxies.items():
            if own[0] in names and self._phase[0] == proxy.seat.role.phase:
                chosen, game = proxy.act(*self._gather(proxy, obs, infos)), proxy.seat.world.game
                if chosen is not None and isinstance(game, Foreign) and not proxy.driver:
                    actions[own[0]] = game.decode(own[0], chosen.item())
                elif chosen is not None:
                    actions.update(zip(own, chosen[0], strict=True))
        return actions

    def _tell(self, obs: ByName, infos: ByName, owed: ByName, *ends: ByName) -> None:
        """Pay what is owed to the agents whose turn or end has come."""
        paid: list[Name] = []
        for proxy, own in self.proxies.items():
            if own[0] in ends[0]:
                terminated, truncated = (np.array([end[own[0]]], bool) for end in ends)
                if terminated[0] or truncated[0] or self._phase[0] == proxy.seat.role.phase:
                    seen, extras = self._gather(proxy, obs, infos)
                    reward = np.array([[owed.get(name, 0.0) for name in own]], float)
                    proxy.learn(extras, reward, seen, terminated, truncated)
                    paid += own
        owed.update(dict.fromkeys(paid, 0.0))

    def _mean(self, rewards: Mapping[Name, float]) -> float:
        mean = sum(rewards.get(name, 0.0) for name in self.counted) / len(self.counted)
        return mean + _surplus(self.tally, self.world) if self.view else mean

    def _phases(self, env: AnyEnv, seed: int | None) -> Rounds:
        """An episode of an environment in the parallel API."""
        obs, infos = env.reset(seed=seed, options=self.options)
        owed: ByName = {}
        while env.agents:
            round_before = self._t[0]
            obs, rewards, *ends, infos = env.step(self._act(env.agents, obs, infos))
            owed.update({name: owed.get(name, 0.0) + reward for name, reward in rewards.items()})
            self._tell(obs, infos, owed, *ends)
            if isinstance(env, FromGymnasium) and len(self.counted) == len(env.names):
                yield env.reward, not env.agents
            elif self.view is None or self._t[0] > round_before or not env.agents:
                yield self._mean(rewards), not env.agents

    def _turns(self, env: AnyEnv, seed: int | None) -> Rounds:
        """An episode of a foreign AEC environment. A round is one agent's turn."""
        env.reset(seed=seed, options=self.options)
        earned, played = 0.0, False
        for name in env.agent_iter():
            obs, reward, terminated, truncated, info = ({name: each} for each in env.last())
            earned += self._mean(reward)
            self._tell(obs, info, reward, terminated, truncated)
            if terminated[name] or truncated[name]:
                env.step(None)
                continue
            if played:
                yield earned, False
                earned = 0.0
            env.step(self._act([name], obs, info)[name])
            played = True
        yield earned, True
