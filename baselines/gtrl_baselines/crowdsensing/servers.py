"""Servers that search for a price, or work it out from the costs."""

from gtrl_envs.core.arrays import Bools
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Seat
from gtrl_envs.crowdsensing import solver
from gtrl_envs.crowdsensing.config import to_ticks
from gtrl_envs.crowdsensing.opponents import LinearPrice, Server, require_menu_mode
from gtrl_envs.crowdsensing.rules import Market
from gtrl_envs.jit.struct import across


class Bisection(Server):
    """Halve the range of linear menus, by whether a round's grades met the target."""

    def setup(self, seat: Seat[Market], params: Config) -> None:
        self.reads_world = False
        self.low, self.high = self.each(dtype=int), self.each(dtype=int)
        self.informed = self.each(dtype=bool)

    @kernel
    def begin(self, world: Market) -> None:
        self.low, self.high = 0, world.pool.ceilings[-1]
        self.informed = False

    @kernel
    def act(self, world: Market) -> None:
        x = self.posted(world)
        if self.informed and self.low <= x < self.high:
            if self.graded_total(world) >= world.quota():
                self.high = x
            else:
                self.low = x + 1
        self.informed = True
        self.post_linear(world, (self.low + self.high) // 2)


class BestLinear(LinearPrice):
    """Knowing all costs, post the linear menu of greatest J."""

    @inlined
    def pick(self, most_profitable: int, clearing: int) -> int:
        return most_profitable


class Optimal(Server):
    """Knowing all costs, post the menu of greatest J: the exact optimum, if all are polled."""

    interpreted = True  # the search must return to Python, or Ctrl-C could not stop it

    def setup(self, seat: Seat[Market], params: Config) -> None:
        require_menu_mode(seat, "optimal", "best_linear is the optimum among linear menus")
        solver.check_work(seat.world.config)
        self.revision = self.each(dtype=int)
        self.prices = self.each(seat.world.config.n_levels + 1, int)

    def decide(self, moving: Bools) -> None:
        world, solved = self.seat.world, across(self.revision)
        changed = moving & (world.phase == self.team.phase) & (solved != world.revision)
        for w in changed.nonzero()[0].tolist():
            self.prices[w] = to_ticks(solver.solve(world.pool.pick(w)).prices)
            solved[w] = world[w].revision

    @kernel
    def act(self, world: Market) -> None:
        self.post_menu(world, self.prices)
