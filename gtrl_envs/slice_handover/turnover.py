"""Users that arrive and leave. The roster is fixed, so an agent is a slot that may be idle."""

from numpy.typing import DTypeLike

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.game import Game
from gtrl_envs.slice_handover.config import SliceHandoverConfig
from gtrl_envs.slice_handover.rules import IDLE, UNSET
from gtrl_envs.slice_handover.shared_core import SharedCoreNetwork
from gtrl_envs.slice_handover.traffic import Traffic, Turnover


class TurnoverNetwork(SharedCoreNetwork):
    """An idle slot observes zeros, and its one action, 0, does nothing."""

    def __init__(self, game: Game[SliceHandoverConfig], n_worlds: int, traffic: Traffic) -> None:
        super().__init__(game, n_worlds, traffic)
        self.arrives, self.leaves, self.present = Turnover.of(game.config)
        self.homes = game.config.reach[:, 0]

    def user_infos(self) -> dict[str, DTypeLike]:
        return super().user_infos() | {"active": bool}

    @inlined
    def is_active(self, k: int) -> bool:
        return bool(self.user.info.active[k])

    @inlined
    def place(self, k: int, candidate: int) -> None:
        active = self.user.info.active[k] = candidate != IDLE
        self.current[k] = candidate if active else 0
        self.attach(k, int(active))

    @inlined
    def home(self, k: int) -> int:
        """The station whose rates of arrival and departure apply to the slot."""
        return int(self.homes[k])

    @inlined
    def draw_presence(self) -> None:
        for k in range(self.n_users):
            drawn, given = self.nature.uniform() < self.present[self.home(k)], self.start_current[k]
            self.user.info.active[k] = drawn if given == UNSET else given != IDLE

    @inlined
    def turn_over(self) -> None:
        """Slot by slot, users leave, or arrive and take their best offer free of charge."""
        for k in range(self.n_users):
            chances = self.leaves if self.is_active(k) else self.arrives
            if self.nature.uniform() < chances[self.home(k)]:
                if self.is_active(k):
                    self.attach(k, -1)
                    self.user.info.active[k] = False
                else:
                    self.place(k, self.best_entry(k))

    @kernel
    def observe(self) -> None:
        self.show_offers()
        self.show_masks()

    @inlined
    def show_masks(self) -> None:
        for k in range(self.n_users):
            for candidate in range(self.n_candidates):
                usable = self.deployed[k, candidate] if self.is_active(k) else candidate == 0
                self.user.mask[k, candidate] = usable
