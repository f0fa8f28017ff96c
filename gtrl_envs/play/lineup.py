"""Who plays which agents. `control` and `opponent` are read here."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.core.game import Game, Seat
from gtrl_envs.core.player import Player
from gtrl_envs.errors import unknown
from gtrl_envs.play.driver import Driver
from gtrl_envs.play.mixture import Mixture, members
from gtrl_envs.play.port import CodedPort, Interface, Port
from gtrl_envs.play.python_policy import PerAgent, declares
from gtrl_envs.play.rewards import Rewards
from gtrl_envs.play.strategy import Strategy, kind_of, policies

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
        taken = [place_named(game, control)]
        if control is None:
            taken = without(taken, _singled_out(game, opponent)) or taken
            taken = taken if one_role else _left_by(game, opponent, taken)
        return cls(game, tuple(taken))._against(opponent)

    def played_by(
        self, players: Sequence[object], control: str | None = None, opponent: object = None
    ) -> "Lineup":
        """These policies take a role each from the caller. `control` says what the first takes.

        The other agents go to `opponent` or else stay with the opponents that they have.
        """
        places: list[Place] = []
        wanted = [_own_place(self.game, policy) for policy in players]
        wanted[0] = control or wanted[0]
        for policy, own in zip(players, wanted, strict=True):
            wish = None if places else control
            free = [p.role for p in self.controlled if all(p.role != q.role for q in places)]
            spare = set(free) - {place_named(self.game, who).role for who in wanted if who}
            if not own and (places or self.place_of(None).role not in spare):
                own = min(spare, key=free.index, default=None)
            place = self.place_of(own)
            if place.role not in free:
                raise ValueError("policies that train together must play different roles")
            left = [] if wish else without([place], _singled_out(self.game, opponent))
            places.append(replace(left[0] if left else place, policy=policy))
        return replace(self, controlled=tuple(places))._against(opponent)

    def place_of(self, control: str | None) -> Place:
        """The caller's agents that `control` names; by default, all those of the usual role."""
        named = place_named(self.game, control)
        place = next((place for place in self.controlled if place.role == named.role), None)
        if control is None or (place and control == place.role):
            return place or self.controlled[0]
        if without([named], self.controlled):
            raise ValueError(
                f"an opponent plays {control} here; make the environment with control={control!r}"
            )
        return named

    @cached_property
    def places(self) -> tuple[Place, ...]:
        """All that take a seat. A controlled mixture has a place a member, as an opponent has."""
        first, *rest = self.controlled
        drawn = mixed(self.game, first, first.policy) if isinstance(first.policy, Mixture) else ()
        return *(drawn or [first]), *rest, *self.opponents

    @property
    def sole_opponents(self) -> dict[str, object]:
        """For each role whose uncontrolled agents all follow one policy, that policy."""
        roles = [place.role for place in self.opponents]
        return {p.role: p.policy for p in self.opponents if roles.count(p.role) == 1}

    def afresh(self, episode: int | None = None) -> "Lineup":
        """The same, with copies of the Python policies that would learn as they play.

        For a single `episode` of an evaluation, each policy has just the run that plays that one.
        """

        def spared(policy: object) -> object:
            if isinstance(policy, Strategy | PerAgent):  # which copy themselves
                return policy if episode is None else policy.fork(episode)
            return copy.deepcopy(policy) if declares(policy, "online") else policy

        return self._changed(spared)

    def pinned(self) -> "Lineup":
        """The same, with policies that would go on playing so if their opponents were replaced."""

        def pin(policy: object) -> object:
            if not isinstance(policy, Strategy):
                return policy
            params = policy.kind.pinned(policy.params, self.sole_opponents)
            return policy if params is policy.params else replace(policy, params=params)

        return self._changed(pin)

    def _changed(self, change: Callable[[object], object]) -> "Lineup":
        def changed(policy: object) -> object:
            if isinstance(policy, Mixture):
                return Mixture(list(map(changed, policy.policies)), policy.weights)
            return change(policy)

        controlled, opponents = (
            tuple(replace(place, policy=changed(place.policy)) for place in places)
            for places in (self.controlled, self.opponents)
        )
        return replace(self, controlled=controlled, opponents=opponents)

    def _against(self, opponent: object) -> "Lineup":
        """An agent goes to the first to claim it: `opponent`, its present one, or the game's."""
        game, places = self.game, list(self.controlled)
        if not isinstance(chosen := opponent, Mapping):
            chosen = dict.fromkeys(roles_for(game, places, opponent), opponent)
        for who in chosen:
            others = _singled_out(game, chosen) if who in game.roles else []
            if not without([place_named(game, str(who))], places + others):
                raise ValueError(f"no agent of {who} is left for its opponent; change `control`")
        for claim in (*_claims(game, chosen), self.opponents):
            places += without(claim, places)
        for rest in without(_everyone(game), places):
            places += mixed(game, rest, game.roles[rest.role].opponent)
        opponents = (p for r in game.roles for p in places[len(self.controlled) :] if p.role == r)
        given = self.opponent if opponent is None else opponent
        return replace(self, opponents=tuple(opponents), opponent=given)


def place_named(game: Game, who: str | None) -> Place:
    """The role, or the one agent, of this name; by default the game's usual."""
    if place := _find(game, game.control if who is None else who):
        return place
    ends = [f"{r.name}_{i}" for r in game.roles.values() for i in (0, r.count - 1)]
    raise unknown("role or agent", who, [*game.roles, *ends])


def _find(game: Game, who: object) -> Place | None:
    if isinstance(who, str) and who in game.roles:
        return Place(who, np.arange(game.roles[who].count))
    role, _, index = str(who).rpartition("_")
    exists = role in game.roles and index.isdecimal() and int(index) < game.roles[role].count
    return Place(role, np.array([int(index)])) if exists else None


def _own_place(game: Game, policy: object) -> str | None:
    """The role or agent that a policy says it plays."""
    if isinstance(policy, str):
        raise TypeError(f"make the policy first: gtrl_agents.make({policy!r}, env)")
    lead, _ = next(members(policy))
    own = getattr(lead, "control", None) or getattr(lead, "role", None)
    return own if _find(game, own) else None


def without(places: Iterable[Place], others: Sequence[Place]) -> list[Place]:
    """What is left of these places once the others' agents are taken out."""
    left = []
    for place in places:
        gone = [other.agents for other in others if other.role == place.role]
        if not gone:
            left.append(place)
        elif (kept := ~np.isin(place.agents, np.concatenate(gone))).any():
            left.append(replace(place, agents=place.agents[kept]))
    return left


def mixed(game: Game, place: Place, policy: object) -> list[Place]:
    """The place, given to a policy, or once to each member of a mixture."""
    named = [
        (Strategy.named(member, game, place.role) if isinstance(member, str) else member, weight)
        for member, weight in members(policy)
    ]
    if any(member is None for member, _ in named):
        raise ValueError(f"None is no policy for the {place.role}; leave it out, or name one")
    drawn, weights = zip(*(each for each in named if each[1]), strict=True)
    shares = pairwise([0.0, *accumulate(weights[:-1]), 1.0])
    return [replace(place, policy=p, share=share) for p, share in zip(drawn, shares, strict=True)]


def _claims(game: Game, chosen: Mapping[str, object]) -> Iterator[list[Place]]:
    """Single agents come before roles. Those given one built-in policy play it together."""
    groups: dict[tuple[str, object], tuple[list[int], object]] = {}
    for who in sorted(chosen, key=game.roles.__contains__):
        place, policy = place_named(game, who), chosen[who]
        shared = isinstance(policy, str | Strategy) and who not in game.roles
        key = place.role, policy if shared else place
        groups.setdefault(key, ([], policy))[0].extend(place.agents)
    for (role, _), (agents, policy) in groups.items():
        yield mixed(game, Place(role, np.unique(agents)), policy)


def roles_for(game: Game, taken: Sequence[Place], opponent: object) -> list[str]:
    """One opponent plays the rival roles that it suits or, failing those, the teammates."""
    if opponent is None:
        return []
    rest = [place.role for place in without(_everyone(game), taken)]
    if suited := [role for role in rest if _suits(game, role, opponent)]:
        return [role for role in suited if all(role != p.role for p in taken)] or suited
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


def _left_by(game: Game, opponent: object, usual: list[Place]) -> list[Place]:
    """All agents of the roles that `opponent` does not play; but the usual ones against a rival."""
    everyone, named = _everyone(game), _singled_out(game, opponent)
    if opponent is None:
        return everyone
    suited = [place for place in everyone if _suits(game, place.role, opponent)]
    if not named and without(suited, usual):
        return usual
    return without(everyone, suited + named) or usual


def _singled_out(game: Game, opponent: object) -> list[Place]:
    """The agents that a dict of opponents names one by one."""
    names = opponent if isinstance(opponent, Mapping) else ()
    return [place_named(game, str(who)) for who in names if who not in game.roles]


def _everyone(game: Game) -> list[Place]:
    return [place_named(game, role) for role in game.roles]
