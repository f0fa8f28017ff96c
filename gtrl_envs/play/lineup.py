"""Who plays which agents. `control` and `opponent` are read here."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.game import Game, Seat
from gtrl_envs.core.player import Player
from gtrl_envs.errors import unknown
from gtrl_envs.play.driver import Driver
from gtrl_envs.play.mixture import Mixture, members
from gtrl_envs.play.port import CodedPort, Interface, Port
from gtrl_envs.play.python_policy import PerAgent
from gtrl_envs.play.rewards import Rewards
from gtrl_envs.play.strategy import Strategy, kind_of, policies

#: The indices of some agents of each role.
Agents = dict[str, Ints]
PLAIN = Interface()


@dataclass(frozen=True, eq=False)
class Place:
    """Some agents of one role, and who plays them."""

    role: str
    agents: Ints
    #: A `Strategy` or a Python policy. None leaves the agents to the caller of `step`.
    policy: object = None
    #: It plays the episodes whose draw from [0, 1) falls here. A mixture has a place a member.
    share: tuple[float, float] = (0.0, 1.0)

    def player(self, seat: Seat, interface: Interface = PLAIN, *, training: bool = False) -> Player:
        if isinstance(self.policy, Strategy):
            return self.policy.player(seat, training=training)
        port = (CodedPort if interface.coded else Port)(seat, interface)
        if self.policy is not None:
            port.driver = Driver(self.policy, seat, port.action_space, training)
            port.interpreted = True
        return port  # type: ignore[return-value]


@dataclass(frozen=True, eq=False)
class Lineup:
    """A game, with a place for every agent."""

    game: Game
    #: The user's agents. Results are those of the first place, unless `scored` is set.
    controlled: tuple[Place, ...]
    opponents: tuple[Place, ...] = ()
    #: As the user gave it; None if the opponents are the game's own.
    opponent: object = None
    #: Functions that replace some roles' rewards.
    rewards: Rewards = field(default_factory=dict)
    #: Some other agents, whose mean reward is then counted as the return.
    scored: Place | None = None
    #: The agents whose mean reward is counted as `opponent_return`.
    rival: Place | None = None

    @classmethod
    def of(
        cls, game: Game, control: str | None = None, opponent: object = None, one_role: bool = False
    ) -> "Lineup":
        """An environment's. With no `control`, the caller plays what `opponent` leaves; or, if
        `one_role`, only what it leaves of the game's usual agents."""
        taken = agents_of(game, control)
        if control is None:
            taken = _without(taken, _named_agents(game, opponent)) or taken
            taken = taken if one_role else _left_by(game, opponent, taken)
        return cls(game, tuple(Place(*each) for each in taken.items()))._against(opponent)

    def played_by(
        self, players: Sequence[object], control: str | None = None, opponent: object = None
    ) -> "Lineup":
        """These policies take a role each from the caller. `control` says what the first takes.

        The other agents go to `opponent` or else stay with the opponents that they have.
        """
        places: list[Place] = []
        for policy in players:
            if isinstance(policy, str):
                raise TypeError(f"make the policy first: gtrl_agents.make({policy!r}, env)")
            wish = None if places else control
            free = [p.role for p in self.controlled if all(p.role != q.role for q in places)]
            lead, _ = next(members(policy))
            own = getattr(lead, "control", None) or getattr(lead, "role", None)
            if not _index(self.game, own) and own not in self.game.roles:
                own = free[0] if places and free else None
            place = self.place_of(wish or own)
            if place.role not in free:
                raise ValueError("policies that train together must play different roles")
            left = _without({place.role: place.agents}, _named_agents(self.game, opponent))
            agents = place.agents if wish else left.get(place.role, place.agents)
            places.append(Place(place.role, agents, policy))
        return replace(self, controlled=tuple(places))._against(opponent)

    def place_of(self, control: str | None) -> Place:
        """The caller's agents that `control` names; by default, all those of the usual role."""
        ((role, agents),) = agents_of(self.game, control).items()
        place = next((place for place in self.controlled if place.role == role), None)
        if control is None or (place and control == role):
            return place or self.controlled[0]
        if place is None or agents[0] not in place.agents:
            raise ValueError(
                f"an opponent plays {control} here; make the environment with control={control!r}"
            )
        return Place(role, agents)

    @cached_property
    def places(self) -> tuple[Place, ...]:
        """All that take a seat. A controlled mixture has a place a member, as an opponent has."""
        first, *rest = self.controlled
        if not isinstance(first.policy, Mixture):
            return self.controlled + self.opponents
        drawn = (
            replace(p, agents=first.agents) for p in mixed(self.game, first.role, first.policy)
        )
        return *drawn, *rest, *self.opponents

    @property
    def sole_opponents(self) -> dict[str, object]:
        """For each role whose uncontrolled agents all follow one policy, that policy."""
        roles = [place.role for place in self.opponents]
        return {p.role: p.policy for p in self.opponents if roles.count(p.role) == 1}

    def afresh(self) -> "Lineup":
        """The same, with copies of the Python policies that would learn as they play."""

        def spared(policy: object) -> object:
            if isinstance(policy, Mixture):
                return Mixture(list(map(spared, policy.policies)), policy.weights)
            if isinstance(policy, Strategy | PerAgent):  # which copy themselves
                return policy
            return copy.deepcopy(policy) if getattr(policy, "online", False) else policy

        controlled, opponents = (
            tuple(replace(place, policy=spared(place.policy)) for place in places)
            for places in (self.controlled, self.opponents)
        )
        return replace(self, controlled=controlled, opponents=opponents)

    def _against(self, opponent: object) -> "Lineup":
        game, taken = self.game, {place.role: place.agents for place in self.controlled}
        rest, places = _without(_everyone(game), taken), list[Place]()
        if not isinstance(chosen := opponent, Mapping):
            chosen = dict.fromkeys(roles_for(game, taken, opponent), opponent)
        for who in chosen:
            ((role, agents),) = agents_of(game, str(who)).items()
            left = _without(rest, _named_agents(game, chosen) if who == role else {})
            if not np.isin(agents, left.get(role, [])).any():
                raise ValueError(f"no agent of {who} is left for its opponent; change `control`")
        for role, agents in rest.items():
            claims = list(_claims(game, role, chosen))
            claims += [(p.agents, [p]) for p in self.opponents if p.role == role]
            claims.append((agents, list(mixed(game, role, game.roles[role].opponent))))
            for wanted, players in claims:
                if players[0].share[0] == 0:  # a mixture's later members follow its first
                    claimed = np.isin(agents, wanted)
                    won, agents = agents[claimed], agents[~claimed]
                places += [replace(player, agents=won) for player in players if len(won)]
        given = self.opponent if opponent is None else opponent
        return replace(self, opponents=tuple(places), opponent=given)


def mixed(game: Game, role: str, policy: object) -> Iterator[Place]:
    """A place at the whole role for a policy, or for each member of a mixture."""
    named = [
        (Strategy.named(member, game, role) if isinstance(member, str) else member, weight)
        for member, weight in members(policy)
    ]
    if any(member is None for member, _ in named):
        raise ValueError(f"None is no policy for the {role}; leave it out, or name one")
    drawn = [(member, weight) for member, weight in named if weight]
    cuts = [0.0, *accumulate(weight for _, weight in drawn[:-1]), 1.0]
    for k, (member, _) in enumerate(drawn):
        yield Place(role, _everyone(game)[role], member, (cuts[k], cuts[k + 1]))


def _claims(
    game: Game, role: str, chosen: Mapping[str, object]
) -> Iterator[tuple[Ints, list[Place]]]:
    """Single agents come before their role. Those given one built-in policy play it together."""
    groups: dict[object, tuple[list[int], object]] = {}
    for who, policy in chosen.items():
        if (found := _index(game, who)) and found[0] == role:
            key = policy if isinstance(policy, str | Strategy) else found
            groups.setdefault(key, ([], policy))[0].append(found[1])
    for agents, policy in groups.values():
        yield np.array(agents), list(mixed(game, role, policy))
    if role in chosen:
        yield _everyone(game)[role], list(mixed(game, role, chosen[role]))


def roles_for(game: Game, taken: Agents, opponent: object) -> list[str]:
    """One opponent plays the rival roles that it suits or, failing those, the teammates."""
    if opponent is None:
        return []
    rest = _without(_everyone(game), taken)
    if suited := [role for role in rest if _suits(game, role, opponent)]:
        return [role for role in suited if role not in taken] or suited
    name = getattr(opponent, "name", opponent)
    if role := next((role for role in game.roles if _suits(game, role, opponent)), None):
        raise ValueError(
            f"opponent {name!r} plays the {role}, which is controlled; change `control`"
        )
    for member, _ in members(opponent):
        if isinstance(member, str) and not any(kind_of(member, game, role) for role in game.roles):
            raise unknown("opponent", member, [n for role in rest for n in policies(game, role)])
    raise ValueError(f"opponent {name!r} suits no single role of {game.name}")


def _suits(game: Game, role: str, opponent: object) -> bool:
    if isinstance(opponent, Mapping):
        return role in opponent
    return all(
        kind_of(each, game, role) if isinstance(each, str) else getattr(each, "role", role) == role
        for each, _ in members(opponent)
    )


def _left_by(game: Game, opponent: object, usual: Agents) -> Agents:
    """All agents of the roles that `opponent` does not play; but the usual ones against a rival."""
    everyone, named = _everyone(game), _named_agents(game, opponent)
    if opponent is None:
        return everyone
    if not named and any(_suits(game, role, opponent) for role in _without(everyone, usual)):
        return usual
    return (
        _without({r: a for r, a in everyone.items() if not _suits(game, r, opponent)}, named)
        or usual
    )


def agents_of(game: Game, control: str | None) -> Agents:
    """The agents of a role, or the one agent, that `control` names; by default the game's usual."""
    control = game.control if control is None else control
    if control in game.roles:
        return {control: np.arange(game.roles[control].count)}
    if found := _index(game, control):
        return {found[0]: np.array([found[1]])}
    ends = [f"{r.name}_{i}" for r in game.roles.values() for i in (0, r.count - 1)]
    raise unknown("role or agent", control, [*game.roles, *ends])


def _index(game: Game, agent: object) -> tuple[str, int] | None:
    role, _, index = str(agent).rpartition("_")
    exists = role in game.roles and index.isdecimal() and int(index) < game.roles[role].count
    return (role, int(index)) if exists and agent not in game.roles else None


def _named_agents(game: Game, opponent: object) -> Agents:
    found = (
        list(filter(None, (_index(game, who) for who in opponent)))
        if isinstance(opponent, Mapping)
        else []
    )
    return {role: np.array([i for r, i in found if r == role]) for role in dict(found)}


def _everyone(game: Game) -> Agents:
    return {name: np.arange(role.count) for name, role in game.roles.items()}


def _without(some: Agents, others: Agents) -> Agents:
    left = {role: agents[~np.isin(agents, others.get(role, []))] for role, agents in some.items()}
    return {role: agents for role, agents in left.items() if len(agents)}
