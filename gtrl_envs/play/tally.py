"""Adds up rewards and a game's metrics, by episode and by window of rounds."""

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined
from gtrl_envs.core.game import Seat, World, mean_of
from gtrl_envs.jit.struct import PerWorld, Struct, across

ROUNDS, REWARD, METRICS = range(3)


class Ledger(Struct):
    """Running sums of rounds, reward and metrics. A closed row moves to `closed`."""

    grows = True

    def __init__(self, n_worlds: int, n_columns: int, capacity: int) -> None:
        super().__init__(n_worlds)
        self.sums = self.each(n_columns)
        self.closed = self.each((capacity, n_columns))
        self.n_closed = self.each(dtype=int)

    @inlined
    def full(self) -> bool:
        return bool(self.n_closed == len(self.closed))

    @inlined
    def add(self, reward: float, metrics: Floats, close: bool) -> None:
        sums = self.sums
        sums[ROUNDS] += 1
        sums[REWARD] += reward
        for m in range(len(metrics)):
            sums[METRICS + m] += metrics[m]
        if close:
            for column in range(len(sums)):
                self.closed[self.n_closed, column] = sums[column]
                sums[column] = 0.0
            self.n_closed += 1

    def make_room(self) -> None:
        _, capacity, n_columns = self.closed.shape
        if across(self.n_closed).max() == capacity:
            closed, self.closed = self.closed, self.each((2 * capacity, n_columns))
            self.closed[:, :capacity] = closed

    def read(self) -> list[Floats]:
        """Each world's closed rows."""
        return [rows[:n] for rows, n in zip(self.closed, across(self.n_closed), strict=True)]


class Tally(Struct):
    """Watches a seat. It holds only the team's rewards, so its type is the same for every role.

    A `rival`'s mean reward goes in a last column of the episodes.
    """

    rewards: Floats
    rival_rewards: Floats

    def __init__(self, n_worlds: int, seat: Seat, rival: Seat | None = None) -> None:
        own, theirs = (PerWorld(each.team.reward) for each in (seat, rival or seat))
        super().__init__(seat.n_worlds, rewards=own, rival_rewards=theirs)
        self.metrics, self.agents = seat.world.game.metrics, seat.agents
        self.rivals = rival.agents if rival else seat.agents[:0]
        self.window = 2**62
        size = n_worlds, METRICS + len(self.metrics) + bool(rival), max(4096 // n_worlds, 16)
        self.episodes, self.windows = Ledger(*size), Ledger(*size)

    def prepare(self) -> None:
        self.episodes.make_room()
        self.windows.make_room()

    @inlined
    def ready(self) -> bool:
        return not (self.episodes.full() or self.windows.full())

    @inlined
    def earned(self, world: World) -> float:
        return world.earned(self.rewards, self.agents)

    @inlined
    def record(self, world: World, reward: float, over: bool) -> None:
        if len(self.rivals):
            self.episodes.sums[-1] += mean_of(self.rival_rewards, self.rivals)
        self.episodes.add(reward, world.metrics, over)
        self.windows.add(reward, world.metrics, self.windows.sums[ROUNDS] + 1 >= self.window)

    def episode_metrics(self, rows: Floats) -> dict[str, Floats]:
        """Name the columns of episodes' rows."""
        named = {"return": rows[:, REWARD], "steps": rows[:, ROUNDS]}
        for m, (name, how) in enumerate(self.metrics.items()):
            named[name] = rows[:, METRICS + m] / (rows[:, ROUNDS] if how == "mean" else 1)
        return named | ({"opponent_return": rows[:, -1]} if len(self.rivals) else {})
