"""The roles and spaces of anti-jamming."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from gymnasium import spaces

from gtrl_envs.anti_jamming.config import AntiJammingConfig
from gtrl_envs.anti_jamming.links import SharedBand
from gtrl_envs.anti_jamming.opponents import (
    Comb,
    DriftingSweep,
    Fixed,
    RandomJammer,
    Reactive,
    Sweep,
)
from gtrl_envs.anti_jamming.rules import FREE, Band
from gtrl_envs.core.codec import Codec, Digits
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Game, Role, Seat, Space, Total

if TYPE_CHECKING:
    from gtrl_envs.drawing.renderer import Renderer


class SlotCodec(Digits[Band]):
    """To a table, an occupied slot is an ordinary transition whose only action is 0."""

    @inlined
    def allowed(self, world: Band, i: int, action: int) -> bool:
        return bool(self.team.observation[i, FREE] != 0) | (action == 0)


def _action_space(count: int, n_settings: int) -> Space:
    if count <= 2:
        return spaces.Discrete(n_settings**count)
    return spaces.MultiDiscrete([n_settings] * count)


class AntiJamming(Game[AntiJammingConfig]):
    """A cognitive radio picks channel and power against a jammer, and yields to a primary user."""

    name = "anti_jamming"
    Config = AntiJammingConfig
    control = "user"
    options = ("channels",)
    fixed = ("observation",)  # two kinds may share a space, which would hide a change
    scripted: ClassVar = {
        "user": {"fixed": Fixed},
        "jammer": {
            "reactive": Reactive,
            "random": RandomJammer,
            "sweep": Sweep,
            "drifting_sweep": DriftingSweep,
            "comb": Comb,
        },
    }
    metrics: Mapping[str, Total] = {"free": "mean", "jammed": "mean", "hopped": "mean"}
    shares = ("free", "jammed", "hopped", "collided")
    render_fps = 12

    def __init__(self, config: AntiJammingConfig) -> None:
        super().__init__(config)
        if config.n_links > 1:
            self.metrics = {**self.metrics, "collided": "mean"}

    @property
    def max_cycles(self) -> int:
        return self.config.slots

    @property
    def _digits(self) -> tuple[list[int], list[int]]:
        """How many values each number takes that tells the users' channels, and the beams."""
        config = self.config
        beam = [config.channels, len(config.jammer_powers)]
        return [config.channels] * config.radios, beam * config.beams

    def make_roles(self) -> list[Role]:
        config, (channels, beams) = self.config, self._digits
        seen: Space
        if config.observation == "spectrum":
            seen = spaces.Box(0, 1, (config.history, config.channels))
        else:
            own = channels[: config.n_users]
            parts = {"markov": beams + own, "paper": beams, "own": own}
            seen = spaces.MultiDiscrete([2, *parts[config.observation]])
        user = Role(
            name="user",
            count=config.n_links,
            observation_space=seen,
            action_space=_action_space(config.n_users, config.channels * len(config.user_powers)),
            opponent="fixed",
        )
        jammer = Role(
            name="jammer",
            count=1,
            observation_space=spaces.MultiDiscrete([2, *channels, *beams]),
            action_space=_action_space(config.beams, config.channels * len(config.jammer_powers)),
            opponent="reactive",
        )
        return [user, jammer]

    def make_state_space(self) -> Space:
        channels, beams = self._digits
        return spaces.MultiDiscrete([2, *channels, *beams, *channels])

    def make_world(self, n_worlds: int) -> Band:
        return (SharedBand if self.config.n_links > 1 else Band)(self, n_worlds)

    def hides(self, role: str) -> str | None:
        hidden = {
            "paper": "its own last channel",
            "own": "the jammer's beams",
            "spectrum": "which transmitter is which",
        }
        return hidden.get(self.config.observation) if role == "user" else None

    def make_codec(self, seat: Seat[Band]) -> Codec[Band]:
        return SlotCodec(seat)

    def make_renderer(self) -> "Renderer[Band]":
        from gtrl_envs.anti_jamming.render import Waterfall

        return Waterfall(self)
