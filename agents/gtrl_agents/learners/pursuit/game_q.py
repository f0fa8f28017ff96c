"""The paper's Algorithm 3: a matrix game, narrowed and aimed by a learned model of the evader."""

from collections.abc import Mapping
from typing import ClassVar

from gtrl_agents.learners.pursuit.step_t import Chronicle, Turns, blank_tables, likeliest
from gtrl_baselines.pursuit.planner import Planner, PlannerParams
from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import choice, real, whole
from gtrl_envs.core.game import Seat
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.codecs import TURNS, situation, turned
from gtrl_envs.pursuit.geometry import BODY, norm
from gtrl_envs.pursuit.steering import place_of, unit

PREDICTIONS = ("model", "velocity", "none")
MODEL, VELOCITY, NONE = range(3)


class GameQParams(PlannerParams):
    for_nash: ClassVar[tuple[str, ...]] = (*PlannerParams.for_nash, "epsilon")

    horizon: int = whole(8, 1, 100, "T, the steps that are averaged and foreseen.", "reconstructed")
    epsilon: float = real(
        0.1, "[0, 1]", "ε, the modelled evader's chance of a uniform turn.", "reconstructed"
    )
    ranking: str = choice("q", ("q", "visits"), "What makes an evader's turn likely.", "paper")
    n_columns: int = whole(
        3, 1, TURNS, "The likeliest turns that the game keeps; 12 keeps all.", "reconstructed"
    )
    min_visits: int = whole(
        10, 0, 10**9, "A situation seen less often keeps all its turns.", "reconstructed"
    )
    prediction: str = choice("model", PREDICTIONS, "How the evader's path is foreseen.", "paper")

    def unused(self) -> Mapping[str, str]:
        whole_game = {"min_visits": f"with n_columns={TURNS}"} if self.n_columns == TURNS else {}
        return {**super().unused(), **whole_game}


class GameQ(Planner[GameQParams]):
    """The paper's method: learn the evader's turns, and solve a game against the likeliest."""

    Params = GameQParams
    memory: Turns
    defaults: ClassVar[Mapping[str, object]] = {}
    budget: ClassVar[Mapping[str, int]] = {"episodes": 200}

    @classmethod
    def new_memory(cls, seat: Seat[Arena], params: GameQParams) -> dict[str, Array]:
        return blank_tables()

    def setup(self, seat: Seat[Arena], params: GameQParams) -> None:
        super().setup(seat, params)
        self.reads_reward = False
        self.horizon, self.epsilon = params.horizon, params.epsilon
        self.by_visits = params.ranking == "visits"
        self.n_columns, self.min_visits = params.n_columns, params.min_visits
        self.prediction = PREDICTIONS.index(params.prediction)
        self.chronicle = Chronicle(seat, params.horizon, self.learning)
        self.foreseen = self.each(
            (seat.world.n_pursuers + seat.world.n_evaders, 2)
        )  # everyone's position

    @kernel
    def begin(self, world: Arena) -> None:
        self.routes.source[:] = 0
        self.chronicle.open()

    @kernel
    def act(self, world: Arena) -> None:
        if self.learning:
            self.chronicle.before_step(world)
        self.hunt(world)

    @kernel
    def learn(self, world: Arena, terminated: bool, truncated: bool) -> None:
        if self.learning:
            self.chronicle.after_step(world)
            if terminated:  # the paper learns only from successful pursuits
                self.chronicle.teach(self.memory)

    @inlined
    def anticipate(self, arena: Arena, e: int) -> int:
        self.foresee(arena, e)
        i = arena.n_pursuers + e
        return self.narrow(situation(arena, arena.position, i, arena.heading[i]))

    @kernel
    def narrow(self, state: int) -> int:
        """Keep the likeliest turns as columns, with π = (1 − ε)·greedy + ε/12 as their prior."""
        visits, kept = 0, 0
        for turn in range(TURNS):
            visits += self.memory.visits[state, turn]
        n_columns = self.n_columns if visits >= self.min_visits else TURNS
        epsilon = self.epsilon if visits else 1.0
        for column in range(n_columns):
            self.turns[column] = likeliest(self.memory, state, self.by_visits, kept)
            self.matrix.mix[column] = (1 - epsilon) * (column == 0) + epsilon / TURNS
            kept |= 1 << self.turns[column]
        return int(n_columns)

    @kernel
    def foresee(self, arena: Arena, e: int) -> None:
        """Aim each player where the evader will be when it arrives, at most T steps ahead."""
        i, squad, foreseen = arena.n_pursuers + e, self.squad, self.foreseen
        for j in range(len(foreseen)):
            foreseen[j, 0], foreseen[j, 1] = place_of(arena.position, j)
        heading, t = arena.heading[i], 0
        for player in range(squad.n_players):  # nearest first
            gap = max(arena.apart(i, squad.pursuers[player]) - BODY, 0.0)
            arrival = min(self.horizon, int(gap / arena.full_step(squad.pursuers[player])) + 1)
            while t < arrival and self.prediction != NONE:
                heading, t = self.roll_forward(arena, e, heading), t + 1
            self.aim(player, place_of(foreseen, i))

    @inlined
    def roll_forward(self, arena: Arena, e: int, heading: int) -> int:
        """One foreseen step, with the team chasing straight. Returns the evader's heading."""
        i, foreseen = arena.n_pursuers + e, self.foreseen
        x, y = foreseen[i, 0] + arena.velocity[i, 0], foreseen[i, 1] + arena.velocity[i, 1]
        if self.prediction == MODEL:
            turn = likeliest(self.memory, situation(arena, foreseen, i, heading), self.by_visits, 0)
            heading, x, y = turned(arena, foreseen, i, heading, turn)
        foreseen[i, 0], foreseen[i, 1] = x, y
        for k in arena.members(e):
            p = arena.pick(k)
            if arena.target[p] == e:
                dx, dy = x - foreseen[p, 0], y - foreseen[p, 1]
                (ux, uy), step = unit(dx, dy), min(arena.full_step(p), norm(dx, dy) - BODY)
                foreseen[p, 0] += ux * max(step, 0.0)
                foreseen[p, 1] += uy * max(step, 0.0)
        return heading


class GameQTuned(GameQ):
    """`game_q` at its quickest: it expects the commonest turns, and finds paths round walls."""

    defaults: ClassVar[Mapping[str, object]] = {
        "ranking": "visits",
        "potential_field": False,
        "routes": True,
    }
