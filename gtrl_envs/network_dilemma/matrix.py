"""Adjacency matrices: a square of numbers, in which all but 0 and a blank are edges."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.network_dilemma.network import Network, warn
from gtrl_envs.network_dilemma.rows import Row, count_titles, is_number, is_zero, labels_of, tidy

#: The most nodes of a matrix in a text table, all of whose cells are held at once.
MAX_SIDE = 5000


def from_entries(labels: Sequence[Hashable], arcs: Ints, *, weighted: bool) -> Network:
    """`arcs` is the row and column of each entry that is not 0."""
    if weighted:
        warn("the matrix's weights are ignored: every edge is one game")
    return Network.from_arcs(labels, arcs, directed=True)


def read_matrix(rows: list[Row]) -> Network | None:
    """The network, if these rows are a square with the same names, or none, on both sides."""
    n_titles = count_titles(rows)
    table = [row.cells for row in rows[n_titles:]]
    if len(table) < 3:
        return None
    top = [tidy(cell) for cell in table[0] if cell]
    names = [tidy(cells[0]) for cells in table[1:]]
    cornered = names == top[1:] and not is_number(top[0])
    from_r = names == [re.sub(r"^[VX](?=\d+$)", "", name) for name in top]  # R's own column names
    if (names == top or cornered or from_r) and len(set(names)) == len(names):
        return _square(names, [cells[1:] for cells in table[1:]], blanks=len(names) > 2)
    if len(top) == len(names) > 2 and _hollow(table[1:]):
        return _square(top, table[1:], blanks=False)
    if _hollow(table):
        return _square(list(map(str, range(len(table)))), table, blanks=False)
    return None


def _hollow(table: list[list[str]]) -> bool:
    """Three edges with weights are a square too, but have no diagonal of zeros."""
    return all(k < len(cells) and is_zero(cells[k]) for k, cells in enumerate(table))


def _square(names: list[str], table: list[list[str]], *, blanks: bool) -> Network | None:
    n = len(names)
    if any(len(cells) < n or any(cells[n:]) for cells in table):
        return None
    entries = {cell for cells in table for cell in cells[:n]}
    zeros = {cell for cell in entries if is_zero(cell) or (blanks and not cell)}
    if not zeros or not all(map(is_number, entries - zeros)):
        return None
    arcs = np.argwhere([[cell not in zeros for cell in cells[:n]] for cells in table])
    weighted = any(tidy(cell) != "1" for cell in entries - zeros)
    return from_entries(labels_of(names), arcs, weighted=weighted)
