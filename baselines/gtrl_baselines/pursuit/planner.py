"""Pursuers that pose a matrix game against their evader at every step, and play its solution."""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from typing_extensions import TypeVar

from gtrl_baselines.pursuit.equilibrium import MatrixGame, move_in
from gtrl_baselines.pursuit.payoffs import Squad
from gtrl_baselines.pursuit.routes import Routes, can_slide
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.config import choice, custom, flag, real
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.pursuit.arena import IDLE, Arena
from gtrl_envs.pursuit.codecs import TURNS, turned
from gtrl_envs.pursuit.config import read_weights
from gtrl_envs.pursuit.geometry import norm
from gtrl_envs.pursuit.manager import TEAM
from gtrl_envs.pursuit.pursuers import FieldParams, Neurons
from gtrl_envs.pursuit.steering import STAY, command, force, navigate, place_of, take

SELECTIONS = ("manager", "independent", "best_row")
MANAGER, INDEPENDENT, BEST_ROW = range(3)
_WEIGHTS = "three numbers from 0 that sum to 1"


class PlannerParams(FieldParams):
    #: The parameters that serve only to solve the game.
    for_nash: ClassVar[tuple[str, ...]] = ("elimination", "selection")

    weights: tuple[float, ...] | None = custom(
        None, _WEIGHTS, read_weights, "λd, λc and λv of the matrix, if not the game's.", "paper"
    )
    far_weights: tuple[float, ...] | None = custom(
        None, _WEIGHTS, read_weights, "Weights while the players are far, if others.", "paper"
    )
    far_distance: float = real(
        150.0, "[0, inf)", "The players' mean distance from which they are far.", "reconstructed"
    )
    speed_law: bool = flag(True, "Slow down where the force is weak and the evader near.", "paper")
    elimination: bool = flag(True, "Drop dominated rows and columns first.", "paper")
    nash: bool = flag(True, "Solve for the evader's mix; otherwise take it as uniform.", "paper")
    selection: str = choice(
        "manager", SELECTIONS, "How the players agree on a row against that mix.", "paper"
    )
    routes: bool = flag(False, "Go round a fixed map's walls by a shortest path.", "added")

    def unused(self) -> Mapping[str, str]:
        reasons = {} if self.far_weights else {"far_distance": "unless far_weights is set"}
        return reasons | dict.fromkeys(() if self.nash else self.for_nash, "unless nash is true")


P = TypeVar("P", bound=PlannerParams, default=PlannerParams)


class Planner(Player[Arena, P]):
    """Solve a matrix game against all of the evader's turns (the paper's reference 14).

    A team's nearest three play, and the others follow `som`. Given only part of the role, the
    policy still plans for whole teams, and carries out its own agents' moves.
    """

    Params: ClassVar[type[PlannerParams]] = PlannerParams
    defaults: ClassVar[Mapping[str, object]] = {
        "weights": (0.6, 0.4, 0.0),
        "speed_law": False,
        "selection": "best_row",
    }

    def setup(self, seat: Seat[Arena], params: P) -> None:
        config = seat.world.config
        self.weights = np.array(params.weights or config.weights)
        self.far_weights = np.array(params.far_weights or self.weights)
        self.far_distance, self.repelled = params.far_distance, params.potential_field
        self.speed_law, self.elimination = params.speed_law, params.elimination
        self.nash, self.selection = params.nash, SELECTIONS.index(params.selection)

        self.squad, self.matrix = Squad(len(self), config.n_pursuers), MatrixGame(len(self))
        self.neurons, self.routes = Neurons(seat), Routes(seat, params.routes)
        self.ours = np.isin(np.arange(config.n_pursuers), seat.agents)
        self.walled_off = self.each(config.n_pursuers, bool)
        self.turns = self.each(TURNS, int)  # the evader's turn in each column
        self.goals = self.each((TEAM, 2))

    @kernel
    def begin(self, world: Arena) -> None:
        self.routes.source[:] = 0

    @kernel
    def act(self, world: Arena) -> None:
        self.hunt(world)

    @inlined
    def hunt(self, arena: Arena) -> None:
        for p in range(arena.n_pursuers):
            own, e = place_of(arena.position, p), arena.target[p]
            self.walled_off[p] = (
                self.routes.active
                and e != IDLE
                and not can_slide(arena, own, place_of(arena.position, arena.n_pursuers + e))
            )
            if self.ours[p] and e == IDLE:
                take(arena, self.team, p, STAY)
            elif self.ours[p] and self.walled_off[p]:
                navigate(arena, self.team, p, self.routes.waypoint(arena, p), False)
        for e in range(arena.n_evaders):
            if self.line_up(arena, e):
                self.play(arena, e)
                self.support(arena, e)

    @kernel
    def line_up(self, arena: Arena, e: int) -> bool:
        """Pick the nearest three of a team as its players. False if it has none."""
        squad, i = self.squad, arena.n_pursuers + e
        squad.n_players = squad.team_size = 0
        for p in range(arena.n_pursuers):
            squad.bystander[p] = arena.target[p] == e and not self.walled_off[p]
            squad.team_size += squad.bystander[p]
        while squad.n_players < min(squad.team_size, TEAM):
            nearest, least = 0, math.inf
            for p in range(arena.n_pursuers):
                if squad.bystander[p] and arena.apart(i, p) < least:
                    nearest, least = p, arena.apart(i, p)
            squad.pursuers[squad.n_players], squad.bystander[nearest] = nearest, False
            squad.n_players += 1
        return bool(squad.n_players > 0)

    @kernel
    def support(self, arena: Arena, e: int) -> None:
        """The members that do not play follow `som`."""
        if self.squad.team_size > TEAM:
            self.neurons.organise(arena, e)
            for p in self.agents:
                if self.squad.bystander[p]:
                    navigate(arena, self.team, p, self.neurons.goal(arena, p), self.repelled)

    @kernel
    def play(self, arena: Arena, e: int) -> None:
        squad, matrix, i = self.squad, self.matrix, arena.n_pursuers + e
        n_columns = self.anticipate(arena, e)
        for player in range(squad.n_players):
            p = squad.pursuers[player]
            fx, fy = force(arena, p, self.goals[player, 0], self.goals[player, 1], self.repelled)
            pace = 0.8 * norm(fx, fy) + 0.01 * arena.apart(i, p) if self.speed_law else 1.0
            squad.offer(arena, player, fx, fy, pace)
        matrix.pose(squad.n_players, n_columns)
        weights = self.far_weights if self.is_far(arena, i) else self.weights
        for column in range(n_columns):
            _, x, y = turned(arena, arena.position, i, arena.heading[i], self.turns[column])
            squad.fill(arena, x, y, weights, matrix.payoff[column])
        row = self.solve()
        for player in range(squad.n_players):
            p, (dx, dy) = squad.pursuers[player], squad.displacement(player, move_in(row, player))
            if self.ours[p]:
                command(arena, self.team, p, p, dx, dy)

    @inlined
    def anticipate(self, arena: Arena, e: int) -> int:
        """Set the columns' turns, their prior and the players' goals, and count the columns."""
        for column in range(TURNS):
            self.turns[column], self.matrix.mix[column] = column, 1 / TURNS
        for player in range(TEAM):
            self.aim(player, place_of(arena.position, arena.n_pursuers + e))
        return TURNS

    @inlined
    def aim(self, player: int, goal: tuple[float, float]) -> None:
        self.goals[player, 0], self.goals[player, 1] = goal

    @inlined
    def is_far(self, arena: Arena, i: int) -> bool:
        total, n = 0.0, self.squad.n_players
        for p in self.squad.pursuers[:n]:
            total += arena.apart(i, p)
        return bool(total >= n * self.far_distance)

    @inlined
    def solve(self) -> int:
        matrix = self.matrix
        if not self.nash:
            matrix.mix[:] = 1 / TURNS
            return matrix.best_reply()
        if self.elimination:
            matrix.eliminate()
        matrix.play_fictitiously()
        if self.selection == MANAGER:
            return matrix.select()
        return matrix.sample(self.stream) if self.selection == INDEPENDENT else matrix.best_reply()
