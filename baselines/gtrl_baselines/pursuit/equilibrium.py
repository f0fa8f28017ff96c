"""Solves one step's game, in which up to three pursuers share a payoff and the evader opposes.

A column is a move of the evader's. A row is a move for each player, as the digits of its number in
base `MOVES`. Ties go to the lowest row or column.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.codecs import TURNS
from gtrl_envs.pursuit.manager import TEAM

MOVES = 9
ROUNDS = 40
#: What each player's digit is worth in a row's number, and so the rows that n players have.
PLACE = MOVES ** np.arange(TEAM + 1)


@inlined
def move_in(row: int, player: int) -> int:
    return int(row // PLACE[player] % MOVES)


@inlined
def with_move(row: int, player: int, move: int) -> int:
    return int(row + (move - move_in(row, player)) * PLACE[player])


@kernel
def highest(values: Floats, among: Ints) -> int:
    best, top = among[0], -math.inf
    for k in among:
        if values[k] > top:
            best, top = k, values[k]
    return int(best)


class MatrixGame(Struct):
    def __init__(self, n_worlds: int) -> None:
        super().__init__(n_worlds)
        self.n_players = self.each(dtype=int)
        self.payoff = self.each((TURNS, PLACE[TEAM]))  # U, by column and row
        self.mix = self.each(TURNS)  # the weight that the team gives each column

        # The rows and columns still in play.
        self.live_rows, self.n_rows = self.each(PLACE[TEAM], int), self.each(dtype=int)
        self.live_columns, self.n_columns = self.each(TURNS, int), self.each(dtype=int)
        self.value = self.each(PLACE[TEAM])  # of each row, against the mix
        self.relief = self.each(TURNS)  # of each column to the evader, against the rows played
        self.played, self.n_played = self.each(ROUNDS, int), self.each(dtype=int)
        self.counts = self.each((TEAM, MOVES))

    @kernel
    def pose(self, n_players: int, n_columns: int) -> None:
        """Put every row and column in play. The caller fills `payoff`, and `mix` with a prior."""
        self.n_players, self.n_rows, self.n_columns = n_players, PLACE[n_players], n_columns
        for row in range(self.n_rows):
            self.live_rows[row] = row
        for column in range(n_columns):
            self.live_columns[column] = column

    @kernel
    def appraise(self) -> None:
        """Value every row, in play or not, against the mix."""
        value, n_rows = self.value, PLACE[self.n_players]
        value[:] = 0.0
        for column in self.live_columns[: self.n_columns]:
            weight, payoff = self.mix[column], self.payoff[column]
            for row in range(n_rows):
                value[row] += weight * payoff[row]

    @kernel
    def best_reply(self) -> int:
        self.appraise()
        return highest(self.value, self.live_rows[: self.n_rows])

    @kernel
    def eliminate(self) -> None:
        """Drop strictly dominated rows and columns, until a pass finds no column.

        Rows are compared only with the best reply to the mix. That finds most, at little cost.
        """
        while True:
            champion, n_kept = self.best_reply(), 0
            for row in self.live_rows[: self.n_rows]:
                self.live_rows[n_kept] = row
                n_kept += not self.row_beats(champion, row)
            self.n_rows, n_kept = n_kept, 0
            for column in self.live_columns[: self.n_columns]:
                # The list is rewritten as we go. What it loses was dominated by what it keeps.
                beaten = False
                for rival in self.live_columns[: self.n_columns]:
                    beaten = beaten or self.column_beats(rival, column)
                self.live_columns[n_kept] = column
                n_kept += not beaten
            if n_kept == self.n_columns:
                return
            self.n_columns = n_kept

    @inlined
    def row_beats(self, rival: int, row: int) -> bool:
        beats = True
        for column in self.live_columns[: self.n_columns]:
            beats &= self.payoff[column, rival] > self.payoff[column, row]
        return beats

    @inlined
    def column_beats(self, rival: int, column: int) -> bool:
        for row in self.live_rows[: self.n_rows]:
            if self.payoff[rival, row] >= self.payoff[column, row]:
                return False
        return True

    @kernel
    def play_fictitiously(self) -> None:
        """Each side in turn best-responds to all that the other has played.

        The prior counts as the evader's first move, and `mix` ends as its counts.
        """
        rows, columns = self.live_rows[: self.n_rows], self.live_columns[: self.n_columns]
        mix, value, relief, total = self.mix, self.value, self.relief, 0.0
        for column in columns:
            total += mix[column]
        for column in columns:
            mix[column] = mix[column] / total if total > 0 else 1 / len(columns)
            relief[column] = 0.0
        row = self.best_reply()
        # Against one column, or with one row, the team's play can never change.
        self.n_played = ROUNDS if len(rows) > 1 and len(columns) > 1 else 1
        for turn in range(self.n_played):
            self.played[turn] = row
            for column in columns:
                relief[column] -= self.payoff[column, row]
            reply = highest(relief, columns)
            mix[reply] += 1
            for other in rows:
                value[other] += self.payoff[reply, other]
            row = highest(value, rows)

    @kernel
    def select(self) -> int:
        """The manager's choice: the best that the team settles on, from each row it has played."""
        self.appraise()
        best, top = 0, -math.inf
        for turn in range(self.n_played):
            if turn == 0 or self.played[turn] != self.played[turn - 1]:
                row = self.coordinate(self.played[turn])
                best, top = (row, self.value[row]) if self.value[row] > top else (best, top)
        return best

    @kernel
    def coordinate(self, row: int) -> int:
        """The paper's Algorithm 2: each player in turn best-responds to its teammates' counts."""
        self.counts[:] = 0.0
        for player in range(TEAM):
            self.counts[player, move_in(row, player)] = 1.0
        for _ in range(ROUNDS):
            if self.is_equilibrium(row):
                break
            for player in range(self.n_players):
                move = self.answer(player)
                self.counts[player, move] += 1
                row = with_move(row, player, move)
        return row

    @inlined
    def answer(self, player: int) -> int:
        first, second = (player + 1) % TEAM, (player + 2) % TEAM
        best, top = 0, -math.inf
        for move in range(MOVES):
            expected = 0.0
            for a in range(MOVES):
                for b in range(MOVES if self.counts[first, a] else 0):
                    row = move * PLACE[player] + a * PLACE[first] + b * PLACE[second]
                    expected += self.counts[first, a] * self.counts[second, b] * self.value[row]
            best, top = (move, expected) if expected > top else (best, top)
        return best

    @inlined
    def is_equilibrium(self, row: int) -> bool:
        for player in range(self.n_players):
            for move in range(MOVES):
                if self.value[with_move(row, player, move)] > self.value[row]:
                    return False
        return True

    @kernel
    def sample(self, stream: Stream) -> int:
        """With no manager, each player takes its part of a row that it draws for itself."""
        row = 0
        for player in range(self.n_players):
            drawn = self.played[stream.below(self.n_played)]
            row = with_move(row, player, move_in(drawn, player))
        return row
