"""Changes the parameters of a simulation in mid-episode.

A simulation is built afresh for the new game. What its worlds and players hold in common, which is
all that they derived from the parameters, then moves into the running ones.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game
from gtrl_envs.core.settings import ranges_of
from gtrl_envs.jit.struct import Struct
from gtrl_envs.play.port import Port
from gtrl_envs.play.simulation import Simulation
from gtrl_envs.play.strategy import check_independent


def reconfigure(simulation: Simulation, changes: Mapping[str, object]) -> None:
    """Either all the changes take effect, or ValueError names one and nothing is changed."""
    old, lineup = simulation.lineup.game, simulation.lineup
    config = old.config.replace(**changes)
    before, after = old.config.describe(), config.describe()
    if not (changed := [name for name in after if after[name] != before[name]]):
        return
    refusal = f"{' and '.join(changed)} cannot change in a running game"
    for name in set(changed).intersection(old.fixed):
        raise ValueError(f"{name} cannot change in a running game; make a new environment")
    if ranges_of(config).keys() != ranges_of(old.config).keys():
        raise ValueError(
            "vary may get other ranges, but for other parameters make a new environment"
        )
    for place in lineup.places:
        check_independent(place.policy, changed, "cannot change")
    game = type(old)(config)
    if (game.roles, game.state_space) != (old.roles, old.state_space):
        raise ValueError(f"{refusal}, as that would change a space; make a new environment")
    fresh = Simulation(replace(lineup, game=game), interface=simulation.interface)
    pairs = list(zip(_parts(simulation), _parts(fresh), strict=True))
    spaces = [
        [(p.observation_space, p.action_space) for p in s.ports.values()]
        for s in (simulation, fresh)
    ]
    if spaces[0] != spaces[1] or any(layout(own) != layout(new) for own, new in pairs):
        raise ValueError(f"{refusal}, as that would change its arrays; make a new environment")
    for own, new in pairs:
        for name, value in new.common().items():
            setattr(own, name, value)
        vars(own).update({k: v for k, v in vars(new).items() if isinstance(v, Config | Game)})
    simulation.lineup = fresh.lineup
    settings = simulation.world.settings
    steady = [name not in ranges_of(config) for name in settings.names]
    settings.value[:, steady] = settings.low[steady]
    simulation.world.reconfigured()


def _parts(simulation: Simulation) -> Iterator[Struct]:
    players = [player for player in simulation.players if not isinstance(player, Port)]
    codecs = [p.codec for p in simulation.players if isinstance(p, Port) and hasattr(p, "codec")]
    for root in (simulation.world, *players, *codecs):
        yield from (struct for _, struct in root.walk() if not struct.grows)


def layout(struct: Struct) -> object:
    return type(struct), {name: rows.shape[1:] for name, rows in struct.rows().items()}
