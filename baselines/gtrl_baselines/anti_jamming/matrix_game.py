"""Solves a zero-sum matrix game inside a kernel, where SciPy cannot be called."""

import math

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.jit.struct import Struct

NONE = -1
#: Smaller entries count as zero. The payoffs are first scaled into [1, 2].
TINY = 1e-9
#: Added to each row's room, so that of tied rows the largest pivot wins: it is the most accurate.
NUDGE = 1e-13
#: For each row and column. Games take about one; the cap ends a cycle among tied pivots.
MAX_PIVOTS = 20


class MatrixGame(Struct):
    """The row player maximises. With positive payoffs A, the other side's problem is the linear
    programme max Σy with Ay ≤ 1, and the row player's strategy is its dual solution, scaled.
    """

    def __init__(self, n_worlds: int, n_rows: int, n_columns: int) -> None:
        super().__init__(n_worlds)
        self.n_rows, self.n_columns = n_rows, n_columns
        self.payoffs = self.each((n_rows, n_columns))
        # The simplex tableau. Its last row is the objective, and its last column the bounds.
        self.tableau = self.each((n_rows + 1, n_columns + 1))
        # The row of the game whose slack each row and column of the tableau stands for, if any.
        self.slack_in_row = self.each(n_rows, int)
        self.slack_in_column = self.each(n_columns, int)

    @kernel
    def solve(self, strategy: Floats) -> float:
        """Write the row player's maximin strategy for `payoffs`, and return what it guarantees."""
        self.pose()
        for _ in range(MAX_PIVOTS * (self.n_rows + self.n_columns)):
            column = self.entering()
            row = NONE if column == NONE else self.leaving(column)
            if row == NONE:
                break
            self.pivot(row, column)
        self.read_strategy(strategy)
        return self.guarantee(strategy)

    @inlined
    def pose(self) -> None:
        low, high = math.inf, -math.inf
        for row in range(self.n_rows):
            for payoff in self.payoffs[row]:
                low, high = min(low, payoff), max(high, payoff)
        span = high - low if high > low else 1.0
        for row in range(self.n_rows):
            for column in range(self.n_columns):
                self.tableau[row, column] = 1 + (self.payoffs[row, column] - low) / span
            self.tableau[row, self.n_columns], self.slack_in_row[row] = 1.0, row
        for column in range(self.n_columns):
            self.tableau[self.n_rows, column], self.slack_in_column[column] = -1.0, NONE
        self.tableau[self.n_rows, self.n_columns] = 0.0

    @inlined
    def entering(self) -> int:
        """The column that raises the objective fastest."""
        best, lowest = NONE, -TINY
        for column in range(self.n_columns):
            if self.tableau[self.n_rows, column] < lowest:
                best, lowest = column, self.tableau[self.n_rows, column]
        return best

    @inlined
    def leaving(self, column: int) -> int:
        """The row whose bound that column meets first."""
        best, lowest = NONE, math.inf
        for row in range(self.n_rows):
            rate, room = self.tableau[row, column], max(self.tableau[row, self.n_columns], 0.0)
            if rate > TINY and (room + NUDGE) / rate < lowest:
                best, lowest = row, (room + NUDGE) / rate
        return best

    @inlined
    def pivot(self, row: int, column: int) -> None:
        tableau, lead = self.tableau, self.tableau[row]
        scale, lead[column] = 1 / lead[column], 1.0
        for k in range(len(lead)):
            lead[k] *= scale
        for other in range(len(tableau)):
            if other != row:
                factor, tableau[other, column] = tableau[other, column], 0.0
                for k in range(len(lead)):
                    tableau[other, k] -= factor * lead[k]
        rows, columns = self.slack_in_row, self.slack_in_column
        rows[row], columns[column] = columns[column], rows[row]

    @inlined
    def read_strategy(self, strategy: Floats) -> None:
        total = 0.0
        for row in range(self.n_rows):
            strategy[row] = 0.0
        for column in range(self.n_columns):
            price = self.tableau[self.n_rows, column]
            if self.slack_in_column[column] != NONE and price > 0:
                strategy[self.slack_in_column[column]] = price
                total += price
        for row in range(self.n_rows):
            strategy[row] /= total

    @inlined
    def guarantee(self, strategy: Floats) -> float:
        worst = math.inf
        for column in range(self.n_columns):
            earned = 0.0
            for row in range(self.n_rows):
                earned += strategy[row] * self.payoffs[row, column]
            worst = min(worst, earned)
        return worst
