"""What a policy remembers of the game that it was trained in."""

import json
from typing import NamedTuple

from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game
from gtrl_envs.play.lineup import Lineup


class Origin(NamedTuple):
    #: The game's parameters, as `Config.describe` gives them.
    parameters: dict[str, object]
    #: The name of each opponent's policy.
    opponents: list[str]

    @classmethod
    def of(cls, lineup: Lineup) -> "Origin":
        names = [getattr(place.policy, "name", "a Python policy") for place in lineup.opponents]
        return cls(_in_json(lineup.game), list(map(str, names)))

    def differences(self, game: Game) -> dict[str, object]:
        """The parameters that were otherwise than in this game, with the values that they had."""
        then, now = with_defaults(self.parameters, game.config), _in_json(game)
        return {name: then[name] for name in now if then[name] != now[name]}

    def note(self, name: str, game: Game) -> list[str]:
        now, differences = _in_json(game), self.differences(game).items()
        changes = [f"{key}={value} (here {now[key]})" for key, value in differences]
        return [f"{name} was trained with {', '.join(changes)}."] if changes else []


def with_defaults(values: dict[str, object], config: Config) -> dict[str, object]:
    """A parameter that is newer than these stored values had, in effect, its default."""
    usual = {name: each.default for name, each in config.parameters().items()}
    return dict(json.loads(json.dumps(usual))) | values


def _in_json(game: Game) -> dict[str, object]:
    return dict(json.loads(json.dumps(game.config.describe())))
