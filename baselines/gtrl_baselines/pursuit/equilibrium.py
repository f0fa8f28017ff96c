"""Solves one step's game, in which up to three pursuers share a payoff and the evader opposes.

A column is a move of the evader's. A row is a move for each player, as the digits of its number in
base `MOVES`. Rows are worked on in blocks of `LANES`. Ties go to the lowest row or column.
"""

import math

import numpy as np

from gtrl_envs.core.arrays import Floats, Ints
from gtrl_envs.core.compiler import inlined, kernel, nonnegative
from gtrl_envs.core.digits import digit_of
from gtrl_envs.core.streams import Stream
from gtrl_envs.jit.lanes import LANES, bits, least, load, lowest, store
from gtrl_envs.jit.struct import Struct
from gtrl_envs.pursuit.codecs import TURNS
from gtrl_envs.pursuit.manager import TEAM

MOVES = 9
ROUNDS = 40
#: What each player's digit is worth in a row's number, and so the rows that n players have.
PLACE = MOVES ** np.arange(TEAM + 1)
#: The blocks of lanes that hold all rows.
BLOCKS = int(PLACE[TEAM]) // LANES + 1


@inlined
def move_in(row: int, player: int) -> int:
    return digit_of(row, PLACE[player], MOVES)


@inlined
def with_move(row: int, player: int, move: int) -> int:
    return int(row + (move - move_in(row, player)) * PLACE[player])


@inlined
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
        self.payoff = self.each((TURNS, BLOCKS * LANES), np.float32)  # U, by column and row
        self.mix = self.each(TURNS)  # the weight that the team gives each column

        # What is still in play: each block's rows, as bits; the blocks that have any; the columns.
        self.live_rows = self.each(BLOCKS, int)
        self.live_blocks, self.n_blocks = self.each(BLOCKS, int), self.each(dtype=int)
        self.live_columns, self.n_columns = self.each(TURNS, int), self.each(dtype=int)
        self.value = self.each(BLOCKS * LANES, np.float32)  # of each row, against the mix
        self.relief = self.each(TURNS)  # of each column to the evader, against the rows played
        self.played, self.n_played = self.each(ROUNDS, int), self.each(dtype=int)
        self.counts, self.expected = self.each((TEAM, MOVES)), self.each(MOVES)

    @kernel
    def pose(self, n_players: int, n_columns: int) -> None:
        """Put every row and column in play. The caller fills `payoff`, and `mix` with a prior."""
        self.n_players, self.n_columns, n_rows = n_players, n_columns, PLACE[n_players]
        self.n_blocks = n_rows // LANES + 1
        for block in range(self.n_blocks):
            self.live_blocks[block] = block
            self.live_rows[block] = (1 << min(n_rows - LANES * block, LANES)) - 1
        for column in range(n_columns):
            self.live_columns[column] = column

    @kernel
    def appraise(self) -> None:
        """Value every row, in play or not, against the mix."""
        value, n_rows = self.value, PLACE[self.n_players]
        value[:] = 0.0
        for column in self.live_columns[: self.n_columns]:
            weight, payoff = np.float32(self.mix[column]), self.payoff[column]
            for first in range(0, n_rows, LANES):
                store(value, first, load(value, first) + load(payoff, first) * weight)
        value[n_rows : (n_rows // LANES + 1) * LANES] = -math.inf

    @inlined
    def best_row(self) -> int:
        """By `value`. Rows out of play need no masking, as some row in play is worth more."""
        value, blocks = self.value, self.live_blocks[: self.n_blocks]
        tops = load(value, LANES * blocks[0])
        for block in blocks:
            tops = max(tops, load(value, LANES * block))
        top = -least(-tops)
        for block in blocks:
            below = bits(load(value, LANES * block) < top)
            if below != 2**LANES - 1:
                return int(LANES * block + lowest(~below))
        return 0

    @kernel
    def best_reply(self) -> int:
        self.appraise()
        return self.best_row()

    @kernel
    def eliminate(self) -> None:
        """Drop strictly dominated rows and columns, until a pass finds no column.

        Rows are compared only with the best reply to the mix. That finds most, at little cost.
        """
        while True:
            self.drop_rows_below(self.best_reply())
            n_kept = 0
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
    def drop_rows_below(self, rival: int) -> None:
        n_kept = 0
        for block in self.live_blocks[: self.n_blocks]:
            beaten = live = self.live_rows[nonnegative(block)]
            for column in self.live_columns[: self.n_columns]:
                payoff = self.payoff[nonnegative(column)]
                beaten &= bits(load(payoff, LANES * block) < payoff[nonnegative(rival)])
            self.live_rows[nonnegative(block)] = live = live ^ beaten
            self.live_blocks[nonnegative(n_kept)] = block
            n_kept += live > 0
        self.n_blocks = n_kept

    @inlined
    def column_beats(self, rival: int, column: int) -> bool:
        for block in self.live_blocks[: self.n_blocks]:
            theirs, own = self.payoff[rival], self.payoff[column]
            less = bits(load(theirs, LANES * block) < load(own, LANES * block))
            if self.live_rows[block] & ~less:
                return False
        return True

    @kernel
    def play_fictitiously(self) -> None:
        """Each side in turn best-responds to all that the other has played.

        The prior counts as the evader's first move, and `mix` ends as its counts.
        """
        blocks, columns = self.live_blocks[: self.n_blocks], self.live_columns[: self.n_columns]
        mix, value, relief, total = self.mix, self.value, self.relief, 0.0
        for column in columns:
            total += mix[column]
        for column in columns:
            mix[column] = mix[column] / total if total > 0 else 1 / len(columns)
            relief[column] = 0.0
        row = self.best_reply()
        # Against one column, or with one row, the team's play can never change.
        self.n_played = ROUNDS if self.has_choice() and len(columns) > 1 else 1
        for turn in range(self.n_played):
            self.played[turn] = row
            for column in columns:
                relief[column] -= self.payoff[column, row]
            reply = highest(relief, columns)
            mix[reply] += 1
            for block in blocks:
                first = LANES * block
                store(value, first, load(value, first) + load(self.payoff[reply], first))
            row = self.best_row()

    @inlined
    def has_choice(self) -> bool:
        """Whether more than one row is in play."""
        live = self.live_rows[self.live_blocks[0]]
        return bool(self.n_blocks > 1 or live & (live - 1))

    @kernel
    def select(self) -> int:
        """The manager's choice: the best that the team settles on, from each row it has played."""
        self.appraise()
        best, top = 0, -math.inf
        for turn in range(self.n_played):
            if self.is_new(turn):
                row = self.coordinate(self.played[turn])
                best, top = (row, self.value[row]) if self.value[row] > top else (best, top)
        return best

    @inlined
    def is_new(self, turn: int) -> bool:
        for earlier in range(turn):  # noqa: SIM110  (Numba compiles no generators)
            if self.played[earlier] == self.played[turn]:
                return False
        return True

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
        expected = self.expected
        expected[:] = 0.0
        for a in range(MOVES):
            for b in range(MOVES if self.counts[first, a] else 0):
                weight = self.counts[first, a] * self.counts[second, b]
                for move in range(MOVES if weight else 0):
                    row = move * PLACE[player] + a * PLACE[first] + b * PLACE[second]
                    expected[move] += weight * self.value[nonnegative(row)]
        return int(np.argmax(expected))

    @inlined
    def is_equilibrium(self, row: int) -> bool:
        for player in range(self.n_players):
            first = with_move(row, player, 0)
            for move in range(MOVES):
                if self.value[nonnegative(first + move * PLACE[player])] > self.value[row]:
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
