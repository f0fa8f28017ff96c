"""Edge lists and spreadsheets: one edge a row, under any comments, titles and header.

Nothing marks a header as one, so the first rows are judged by what follows them. Where that leaves
doubt, reading stops and asks for `columns`.
"""

import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Bools, Ints
from gtrl_envs.network_dilemma.network import MAX_EDGES, Columns, Network, warn
from gtrl_envs.network_dilemma.rows import Row, count_titles, is_number, is_zero, labels_of, tidy

#: A column with more odd names than this is taken to mix words and numbers on purpose.
MAX_STRAYS = 3
END_NAMES = [
    *(("source", "target"), ("source", "destination"), ("origin", "destination"), ("from", "to")),
    *(("src", "dst"), ("src", "dest"), ("sender", "receiver")),
]
#: The next in each kind of pair: `node1` and `node2`, `user_a` and `user_b`, `i` and `j`.
TWINS = {"1": "2", "a": "b", "i": "j", "u": "v"}
MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
NAME_COLUMNS = "put a header above the edges that calls their ends source and target"


class Layout(NamedTuple):
    """Where in the file the edges are."""

    #: The rows above the edges. The last of them is the header, if there is one.
    preamble: list[Row]
    #: The columns of the two ends, and then any in which 0 means no edge.
    columns: tuple[int, ...] = (0, 1)
    has_header: bool = False
    #: Whether the header says which columns are the ends.
    named: bool = False

    @property
    def header(self) -> list[str]:
        return self.preamble[-1].cells if self.has_header else []


class Listing(NamedTuple):
    """The rows that name a pair."""

    names: list[str]
    arcs: Ints  # (rows, 2) indices into `names`
    lines: Ints  # (rows,)
    tied: Bools  # (rows,)

    def row(self, k: int) -> Row:
        return Row(int(self.lines[k]), [self.names[end] for end in self.arcs[k]])


def read_edge_list(
    sample: list[Row], rest: Iterator[Row], columns: Columns | None, *, spaced: bool, directed: bool
) -> Network:
    """Nodes are numbered as they first appear. A `spaced` row can have no empty cell."""
    layout = _layout(sample := _with_corner(sample), columns)
    body = [row for row in sample[len(layout.preamble) :] if row.cells != layout.header]
    if not body:
        raise ValueError("it has no edges: each row must name two nodes")
    ignored = [] if columns else _other_columns(layout, body)
    width = len(layout.header if layout.named or (layout.header and not spaced) else body[0].cells)
    rows = _complete(chain(body, rest), layout, width, spaced=spaced)
    listing = _collect(_without_zeros(rows, layout) if ignored else rows, layout)
    numeric = np.array([bool(is_number(name)) for name in listing.names])
    _check_top(layout, listing, numeric, spaced=spaced)
    _check_strays(listing, numeric)
    if not columns:
        _check_spellings(listing)
    if ignored:
        warn(f"every edge is one game, so these columns are ignored: {', '.join(ignored)}")
    labels = labels_of(listing.names)
    return Network.from_arcs(labels, listing.arcs[listing.tied], directed=directed)


def _words(cells: Iterable[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def _named_ends(row: Row) -> tuple[int, int] | None:
    """The columns that this row calls source and target, or the like."""
    words = [re.sub(r"node|vertex|id$|name$", "", word) for word in _words(row.cells)]
    found = ((words.index(a), words.index(b)) for a, b in END_NAMES if a in words and b in words)
    return next(found, None)


def _paired_ends(row: Row, below: list[Row]) -> tuple[int, int] | None:
    """Columns such as `V1` and `V2`, unless nodes are named in that way too."""
    words = _words(row.cells)
    for column, word in enumerate(words):
        stem, twin = word[:-1], word[:-1] + TWINS.get(word[-1:], "?")
        if twin in words and re.fullmatch(r"[^\W\d]{3,}[1a]|id1|[vx]1|[iu]", word):
            others = (cell for other in below if other.cells != row.cells for cell in other.cells)
            alike = re.compile(rf"{stem}([a-z]|\d+)" if stem else "[a-z]").fullmatch
            if not any(map(alike, _words(others))):
                return column, words.index(twin)
    return None


def _numbered_ends(row: Row, below: list[Row]) -> tuple[int, int] | None:
    """Columns that pandas has numbered, for want of names, above nodes that are not numbered."""
    filled = [cell for cell in row.cells if cell]
    if len(filled) < 2 or filled != list(map(str, range(len(filled)))) or not below:
        return None
    ends = row.cells.index("0"), row.cells.index("1")
    names = (other.cells[c] for other in below for c in ends if c < len(other.cells))
    return None if any(map(is_number, names)) else ends


def _with_corner(sample: list[Row]) -> list[Row]:
    """R numbers the rows of a table, and leaves that column out of the header.

    Beside numbered nodes, that could as well be a ring with weights, so it is not assumed.
    """
    header, *body = sample or [Row(0, [])]
    numbered = all(
        row.n_filled == len(header.cells) + 1
        and row.cells[0] == str(k)
        and not any(map(is_number, row.cells[1:3]))
        for k, row in enumerate(body, 1)
    )
    if len(body) < 2 or not numbered or header.n_filled < 2 or any(map(is_number, header.cells)):
        return sample
    return [Row(header.line, ["", *header.cells]), *body]


def _layout(sample: list[Row], columns: Columns | None) -> Layout:
    numbers = tuple(column for column in columns or () if isinstance(column, int))
    n_titles = count_titles(sample)
    if columns and not numbers:
        for k, row in enumerate(sample):
            found = tuple(row.cells.index(str(name)) for name in columns if name in row.cells)
            if len(found) == len(columns):
                return Layout(sample[: k + 1], found, has_header=True, named=True)
        raise ValueError(f"it has no header with the columns {columns}; number them from 0 instead")
    for k, row in enumerate(sample):
        ends = _named_ends(row)
        if k == n_titles:
            ends = (
                ends or _paired_ends(row, sample[k + 1 :]) or _numbered_ends(row, sample[k + 1 :])
            )
        if ends:
            return Layout(sample[: k + 1], numbers or ends, has_header=True, named=True)
    numbers = numbers or (0, 1)
    pairs = ([row.cells[c] for c in numbers[:2] if c < len(row.cells)] for row in sample)
    numbered = [sum(bool(is_number(cell)) for cell in pair) for pair in pairs]
    n_worded = next((k for k, n in enumerate(numbered) if n), len(sample))
    if n_titles < n_worded < len(sample) and 2 * numbered.count(2) >= len(sample) - n_worded:
        return Layout(sample[:n_worded], numbers, has_header=True)  # words above numbers
    return Layout(sample[:n_titles], numbers)


def _other_columns(layout: Layout, body: list[Row]) -> list[str]:
    """Their names. Unless named, the ends must be plain: the only two columns that share nodes."""
    held: dict[int, set[str]] = {0: set(), 1: set()}
    for row in body:
        for column, cell in enumerate(row.cells):
            if cell not in ("", "{}"):
                held.setdefault(column, set()).add(tidy(cell))
    others, header = sorted(held.keys() - set(layout.columns)), layout.header
    if others and not layout.named and _words(header[2:]) != ["weight"]:
        pairs = combinations([held[0], held[1], *(held[column] for column in others)], 2)
        ends, *rivals = (len(a & b) / max(len(a | b), 1) for a, b in pairs)
        if max(rivals) >= min(ends, 0.5):
            raise next(row for row in body if any(row.cells[2:])).fault(
                "has more columns than an edge's two ends; say which they are, counting from 0, as "
                "in columns=(0, 1), and quote names that hold spaces. A matrix needs the same "
                "nodes along both sides"
            )
    return [(header[c] if c < len(header) else "") or f"column {c}" for c in others]


def _complete(rows: Iterable[Row], layout: Layout, width: int, *, spaced: bool) -> Iterator[Row]:
    header, (first, second, *_), last = layout.header, layout.columns, max(layout.columns)
    if last >= max(width, 2):
        raise ValueError(f"it has no column {last}: its {width} columns are counted from 0")
    for row in rows:
        if (cells := row.cells) == header:  # files joined end to end repeat it
            continue
        if len(cells) <= last or not (cells[first] and cells[second]):
            raise row.fault("does not name two nodes; complete it, or start it with #")
        if len(cells) != width and (spaced or any(cells[width:])):
            raise row.fault(
                f"has {len(cells)} columns, not {width}; give one edge a line, and quote names "
                "that hold the delimiter"
            )
        yield row


def _without_zeros(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """Refuse a weight of 0: some files list every pair, and mark the strangers so."""
    words, ends = _words(layout.header), layout.columns
    column = words.index("weight") if "weight" in words else max(ends) + 1
    for row in rows:
        if column < len(row.cells) and is_zero(row.cells[column]):
            raise row.fault(
                f"has a 0 that may mean no edge; if so give columns={(*ends, column)}, and if "
                f"every row is an edge, columns={ends}"
            )
        yield row


def _collect(rows: Iterable[Row], layout: Layout) -> Listing:
    first, second, *tie = layout.columns
    numbers: dict[str, int] = {}
    spellings: dict[str, int] = {}
    ends, lines, tied = array("q"), array("q"), array("b")
    for row in rows:
        for name in (row.cells[first], row.cells[second]):
            if (number := spellings.get(name)) is None:
                if "\n" in name:
                    raise row.fault("has a name that runs past the line; check its quotes")
                if re.fullmatch(r"[(\[][^)\]]*", name):
                    raise row.fault("has its pair in brackets; write the two names alone")
                number = spellings[name] = numbers.setdefault(tidy(name), len(numbers))
            ends.append(number)
        weight = row.cells[tie[0]] if tie else "1"
        if tie and not (is_number(weight) or weight.lower() in ("true", "false")):
            raise row.fault(f"needs a number in column {tie[0]}, which is 0 for no edge")
        lines.append(row.line)
        tied.append(not (tie and is_zero(weight)))
        if len(lines) > 2 * MAX_EDGES:
            raise row.fault(f"is past the limit of {MAX_EDGES:,} edges")
    arcs = np.asarray(ends).reshape(-1, 2)
    return Listing(list(numbers), arcs, np.asarray(lines), np.asarray(tied, bool))


def _check_top(layout: Layout, listing: Listing, numeric: Bools, *, spaced: bool) -> None:
    """Refuse if a row that was skipped may be an edge, or the first one kept may not be."""
    names, arcs = listing.names, listing.arcs
    for row in layout.preamble[: -1 if layout.named else None]:
        pair = [tidy(cell) for cell in row.cells if cell][:2]
        words = [cell for cell in pair if not is_number(cell)]
        if len(pair) == 2 and any(cell in names for cell in words or pair):
            raise row.fault("may be a title or an edge; start it with #, or move it down")
    if layout.has_header:
        return
    worded = arcs[0][~numeric[arcs[0]]]
    if len(worded) and not np.isin(worded, arcs[1:]).any():
        raise listing.row(0).fault(
            "may be a header or an edge, as its names occur nowhere else; "
            f"start it with # if it is no edge, or {NAME_COLUMNS}"
        )
    # pandas' header, above nodes numbered from 1, would hang a lone node 0 on a well-linked node 1.
    first, second = np.bincount(arcs.ravel())[arcs[0]]
    if not spaced and listing.row(0).cells == ["0", "1"] and first == 1 and second > 2:
        warn("the first row, 0 and 1, is read as an edge; if it is a header, start it with #")
    n_nodes, n_edges = listing.row(0).cells
    if len(arcs) > 4 and n_edges == str(len(arcs) - 1) and n_nodes == str(len(np.unique(arcs[1:]))):
        raise listing.row(0).fault(
            f"may count the nodes and edges; start it with # if so, or {NAME_COLUMNS}"
        )


def _check_strays(listing: Listing, numeric: Bools) -> None:
    """Refuse totals, units and missing values: a lone word among numbers, or a last number."""
    names, arcs = listing.names, listing.arcs
    mentions = np.bincount(arcs.ravel())
    for column in arcs.T:
        share = numeric[column].mean()
        if share >= 2 / 3:
            rows = np.flatnonzero(~numeric[column])
        else:
            rows = np.flatnonzero(numeric[column] & (numeric[column].sum() == 1))
            rows = rows[(rows == len(arcs) - 1) & (rows > 1)]
        if len(np.unique(column[rows])) > MAX_STRAYS:
            continue
        for k in rows.tolist():
            if mentions[column[k]] == 1 or names[column[k]].lower() in MISSING:
                raise listing.row(k).fault(
                    f"has {names[column[k]]!r}, unlike the rest of its column; correct the line "
                    "or start it with #, or, if that is a node, name the nodes alike"
                )


def _check_spellings(listing: Listing) -> None:
    """Refuse a name that occurs once, and differs from a frequent one only as a slip would."""
    names, mentions = listing.names, np.bincount(listing.arcs.ravel())
    keys = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    usual = {key: names[k] for k, key in enumerate(keys) if mentions[k] > 1 and len(key) > 1}
    slips = [k for k, key in enumerate(keys) if mentions[k] == 1 and key in usual]
    if 0 < len(slips) <= MAX_STRAYS:
        raise listing.row(np.argwhere(listing.arcs == slips[0])[0, 0]).fault(
            f"has {names[slips[0]]!r}, which may be {usual[keys[slips[0]]]!r}; spell them alike, "
            "or give `columns` to have all names taken as they are"
        )
