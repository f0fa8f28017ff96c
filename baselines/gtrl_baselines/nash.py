"""A Nash equilibrium of a two-player game in normal form, which need not be zero-sum."""

import numpy as np

from gtrl_envs.core.arrays import Floats


def equilibrium(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Weights on the rows and on the columns, given each side's payoffs as `(rows, columns)`.

    It is a mixed-integer programme: each strategy either has no weight, or earns its side's best
    payoff. Of several equilibria it finds the one with the highest total, in units of each range.
    """
    from scipy.linalg import block_diag
    from scipy.optimize import Bounds, LinearConstraint, milp

    (n_rows, n_columns), n = first.shape, sum(first.shape)
    a, b = ((each - each.min()) / (np.ptp(each) or 1) for each in (first, second))
    payoffs = np.block([[np.zeros((n_rows, n_rows)), a], [b.T, np.zeros((n_columns, n_columns))]])
    sides, unit, zero = block_diag(np.ones(n_rows), np.ones(n_columns)), np.eye(n), np.zeros((n, n))
    # The unknowns are each strategy's weight, whether it is in use, and each side's best payoff.
    total = np.r_[np.zeros(2 * n), 1, 1]
    result = milp(
        -total,
        integrality=np.r_[np.zeros(n), np.ones(n), 0, 0],
        bounds=Bounds(0, 1),
        options={"presolve": False},  # which can round a zero-sum game's one solution away
        constraints=[
            LinearConstraint(np.c_[sides, np.zeros((2, n + 2))], 1, 1),
            LinearConstraint(np.c_[-payoffs, zero, sides.T], lb=0),  # none earns more than the best
            LinearConstraint(np.c_[-payoffs, unit, sides.T], ub=1),  # those in use earn no less
            LinearConstraint(np.c_[unit, -unit, np.zeros((n, 2))], ub=0),  # the rest weigh nothing
            LinearConstraint(total, ub=(a + b).max() + 1e-5),  # implied; spares a search
        ],
    )
    if not result.success:
        raise ArithmeticError(f"no equilibrium was found: {result.message}")
    rows, columns = np.split(result.x[:n].clip(0) * result.x[n : 2 * n].round().clip(0), [n_rows])
    return rows / rows.sum() + 0.0, columns / columns.sum() + 0.0
