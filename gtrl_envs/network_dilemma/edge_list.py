"""Edge lists and spreadsheets: one edge a row, under any comments, titles and header.

Nothing marks a header as one, so the first rows are judged by what follows them. Where that leaves
doubt, reading stops rather than guess.
"""

import csv
import re
import unicodedata
from array import array
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Bools, Ints
from gtrl_envs.network_dilemma.network import MAX_EDGES, Network, distinct_arcs, warn

#: The lines from which the delimiter and the header are told.
SAMPLE = 500
#: Without a header, the two ends may be followed by as much as a weight and a time.
MAX_UNNAMED_COLUMNS = 4
#: A column with more odd names than this is taken to mix words and numbers on purpose.
MAX_STRAYS = 3
END_NAMES = [
    ("source", "target"),
    ("source", "destination"),
    ("origin", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("sender", "receiver"),
]
MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
NAME_COLUMNS = "put a header above the edges that calls their ends source and target"

_is_number = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?").fullmatch
_is_whole = re.compile(r"0|-?[1-9][0-9]*").fullmatch
_is_grouped = re.compile(r"[1-9][0-9]{0,2}([., '][0-9]{3})+").fullmatch
#: How pandas and NumPy write node numbers that they hold as floats.
_is_float = re.compile(r"(0|[1-9]\d*)(\.0+|(\.\d+)?[eE]\+\d\d)").fullmatch
#: Two numbers apart, or the attributes with which NetworkX ends a line.
_is_spaced = re.compile(r"\s*\d+\s+\d+(\s.*)?|.* \{.*\}").fullmatch


class Row(NamedTuple):
    line: int
    cells: list[str]

    def fault(self, problem: str) -> ValueError:
        shown = " ".join(" | ".join(self.cells).split())[:60]
        return ValueError(f"line {self.line} ({shown}) {problem}")

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    """Where in the file the edges are."""

    #: The rows above the edges. The last of them is the header, if there is one.
    preamble: list[Row]
    ends: tuple[int, int] = (0, 1)
    has_header: bool = False
    #: Whether the header says which columns are the ends.
    named: bool = False

    @property
    def header(self) -> list[str]:
        return self.preamble[-1].cells if self.has_header else []


class Listing(NamedTuple):
    """The rows that were taken for edges."""

    names: list[str]
    arcs: Ints  # (rows, 2) indices into `names`
    lines: Ints  # (rows,)

    def row(self, k: int) -> Row:
        return Row(int(self.lines[k]), [self.names[end] for end in self.arcs[k]])


def read_edge_list(file: Iterable[str]) -> Network:
    """Nodes are numbered as they first appear. Names that are all whole numbers become ints."""
    lines = iter(file)
    head = list(islice(lines, SAMPLE))
    if any("\0" in line for line in head):
        raise ValueError("it is not UTF-8 text; save it as UTF-8")
    delimiter = _delimiter(head)
    rows = _rows(chain(head, lines), delimiter)
    sample = list(islice(rows, SAMPLE))
    layout = _layout(sample)
    body = [row for row in sample[len(layout.preamble) :] if row.cells != layout.header]
    if not body:
        raise ValueError("it has no edges: each row must name two nodes")
    _check_columns(layout, body, delimiter)
    names, arcs, _ = listing = _collect(chain(body, rows), layout, len(body[0].cells), delimiter)
    numeric = np.array([bool(_is_number(name)) for name in names])
    _check_top(layout, listing, numeric)
    _check_strays(listing, numeric)
    network = Network(_labels(names), arcs)
    n_arcs = len(distinct_arcs(arcs[arcs[:, 0] != arcs[:, 1]], len(names)))
    called_directed = any(re.match(r"[#%].*\b(directed|asym)\b", line, re.I) for line in head)
    if n_arcs < 2 * network.n_edges and (called_directed or n_arcs > network.n_edges):
        warn("the edge list looks directed, and is read as undirected: both ends of an edge play")
    return network


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def _delimiter(head: list[str]) -> str:
    """The mark that splits most lines. A space stands for any run of spaces and tabs."""
    lines = [line.rstrip("\n") for line in head if line.strip(" \t\n,;|") and not _is_comment(line)]
    unquoted = [re.sub(r'"[^"]*"', "name", line) for line in lines if not _is_spaced(line)]
    splits = {mark: sum(mark in line.strip() for line in unquoted) for mark in "\t;,|"}
    best = max(splits, key=splits.__getitem__)
    return best if 2 * splits[best] >= len(lines) and 2 * len(unquoted) > len(lines) else " "


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are neither empty nor comments."""
    started = False

    def uncommented(number: int, line: str) -> str:
        if _is_comment(line):
            if started and delimiter != " " and re.match(rf"[#%]\w.*[{delimiter}]", line):
                raise Row(number, [line.strip()]).fault(
                    "may be a comment or an edge; put a name in quotes, or a space after the "
                    "mark of a comment"
                )
            return ""
        if delimiter != " ":
            return line
        if "#" in line or "{" in line:
            line = re.sub(r"\s\{.+\}", " {attributes}", re.sub(r'\s#[^"]*$', "", line))
        return " ".join(line.split())

    text = (uncommented(number, line) for number, line in enumerate(lines, 1))
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for fields in reader:
            cells = list(map(str.strip, fields))
            if any(cells):
                started = True
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be read ({error}); check its quotes") from None


def _words(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def _named_ends(row: Row) -> tuple[int, int] | None:
    """The columns that this row calls source and target, or the like."""
    words = [re.sub(r"node|vertex|id$|name$", "", word) for word in _words(row.cells)]
    found = ((words.index(a), words.index(b)) for a, b in END_NAMES if a in words and b in words)
    return next(found, None)


def _paired_ends(row: Row, below: list[Row]) -> tuple[int, int] | None:
    """Columns such as `node1` and `node2`, unless nodes are named in that way too."""
    words = _words(row.cells)
    for column, word in enumerate(words):
        stem, twin = word[:-1], word[:-1] + {"1": "2", "a": "b"}.get(word[-1:], "?")
        if len(stem) > 2 and stem.isalpha() and twin in words:
            others = (cell for other in below if other.cells != row.cells for cell in other.cells)
            if not any(name.startswith(stem) for name in _words(list(others))):
                return column, words.index(twin)
    return None


def _layout(sample: list[Row]) -> Layout:
    n_titles = next((k for k, row in enumerate(sample) if row.n_filled > 1), len(sample))
    for k, row in enumerate(sample):
        if ends := _named_ends(row) or (k == n_titles and _paired_ends(row, sample[k + 1 :])):
            return Layout(sample[: k + 1], ends, has_header=True, named=True)
    numbered = [sum(bool(_is_number(cell)) for cell in row.cells[:2]) for row in sample]
    n_worded = next((k for k, n in enumerate(numbered) if n), len(sample))
    if n_titles < n_worded < len(sample) and 2 * numbered.count(2) >= len(sample) - n_worded:
        return Layout(sample[:n_worded], has_header=True)  # words above numbers
    return Layout(sample[:n_titles])


def _check_columns(layout: Layout, body: list[Row], delimiter: str) -> None:
    """Make sure that the ends are the right columns, and say that any others are ignored."""
    header = layout.header
    extras = [(c, cell) for row in body for c, cell in enumerate(row.cells) if c not in layout.ends]
    columns = sorted({column for column, cell in extras if cell not in ("", "{}")})
    if not columns:
        return
    numbers = {bool(_is_number(cell)) or cell.startswith("{") for _, cell in extras if cell}
    weights = numbers == {True} and not header and columns[-1] < MAX_UNNAMED_COLUMNS
    notes = numbers == {False} and columns == [2] and all(map(_is_number, body[0].cells[:2]))
    if not (layout.named or weights or notes or _words(header[2:]) == ["weight"]):
        quote = ", and quote names that hold spaces" * (delimiter == " ")
        row = next(row for row in body if any(row.cells[2:]))
        raise row.fault(f"has more columns than an edge's two ends; {NAME_COLUMNS}{quote}")
    names = [(header[c] if c < len(header) else "") or f"column {c + 1}" for c in columns]
    warn(f"every edge is one undirected game, so these columns are ignored: {', '.join(names)}")


def _collect(rows: Iterable[Row], layout: Layout, width: int, delimiter: str) -> Listing:
    header, (first, second) = layout.header, layout.ends
    if header and (delimiter != " " or layout.named):
        width = len(header)
    numbers: dict[str, int] = {}
    spellings: dict[str, int] = {}
    ends, lines = array("q"), array("q")
    for row in rows:
        cells = row.cells
        if cells == header:  # files joined end to end repeat it
            continue
        if len(cells) <= max(first, second) or not (cells[first] and cells[second]):
            raise row.fault("does not name two nodes; complete it, or start it with #")
        if len(cells) != width and (delimiter == " " or any(cells[width:])):
            raise row.fault(
                f"has {len(cells)} columns, not {width}; give one edge a line, and quote names "
                "that hold the delimiter"
            )
        for name in (cells[first], cells[second]):
            if (number := spellings.get(name)) is None:
                if "\n" in name:
                    raise row.fault("has a name that runs past the line; check its quotes")
                number = spellings[name] = numbers.setdefault(_tidy(name), len(numbers))
            ends.append(number)
        lines.append(row.line)
        if len(lines) > 2 * MAX_EDGES:
            raise row.fault(f"is past the limit of {MAX_EDGES:,} edges")
    return Listing(list(numbers), np.asarray(ends).reshape(-1, 2), np.asarray(lines))


def _tidy(name: str) -> str:
    """One spelling for names that differ only in how they were typed or stored."""
    if name.isdecimal():
        return unicodedata.normalize("NFKC", name)
    if _is_float(name) and not _is_grouped(name) and int(number := Decimal(name)) == number:
        return str(int(number))
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _check_top(layout: Layout, listing: Listing, numeric: Bools) -> None:
    """Refuse if a row that was skipped may be an edge, or the first one kept may not be."""
    names, arcs, _ = listing
    for row in layout.preamble[: -1 if layout.named else None]:
        pair = [_tidy(cell) for cell in row.cells if cell][:2]
        words = [cell for cell in pair if not _is_number(cell)]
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
    n_nodes, n_edges = listing.row(0).cells
    if len(arcs) > 4 and n_edges == str(len(arcs) - 1) and n_nodes == str(len(np.unique(arcs[1:]))):
        raise listing.row(0).fault(
            f"may count the nodes and edges; start it with # if so, or {NAME_COLUMNS}"
        )


def _check_strays(listing: Listing, numeric: Bools) -> None:
    """Refuse totals, units and missing values: a lone word among numbers, or a last number."""
    names, arcs, _ = listing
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


def _labels(names: list[str]) -> tuple[Hashable, ...]:
    others = [name for name in names if not _is_whole(name)]
    if not others:
        return tuple(map(int, names))
    wholes = set(names).difference(others)
    for name in others:
        if wholes and _is_grouped(name):
            raise ValueError(f"{name!r} is ambiguous; write node numbers with no separators")
        if name.isdecimal() and (plain := str(int(name))) in wholes:
            raise ValueError(f"{name!r} and {plain!r} may be one node or two; spell them alike")
    return tuple(names)
