"""Edge lists and spreadsheets: one edge a row, under any comments, titles and header.

Nothing marks a header as one, so the first rows are judged by what follows them. Where that leaves
doubt, reading stops rather than guess.
"""

import csv
import re
import unicodedata
from array import array
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gtrl_envs.core.arrays import Ints
from gtrl_envs.network_dilemma.network import MAX_EDGES, Network, distinct_arcs, warn

#: The lines from which the delimiter and the header are told.
SAMPLE = 500
#: Without a header, the two ends may be followed by as much as a weight and a time.
MAX_UNNAMED_COLUMNS = 4
END_NAMES = [
    ("source", "target"),
    ("source", "destination"),
    ("origin", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("sender", "receiver"),
]
NAME_COLUMNS = "put a header above the edges that calls their ends source and target"

_is_number = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?").fullmatch
_is_whole = re.compile(r"0|-?[1-9][0-9]*").fullmatch
#: Two numbers apart, or the attributes with which NetworkX ends a line.
_is_spaced = re.compile(r"\s*\d+\s+\d+(\s.*)?|.* \{.*\}").fullmatch


class Row(NamedTuple):
    line: int
    cells: list[str]

    def fault(self, problem: str) -> ValueError:
        return ValueError(f"line {self.line} ({' | '.join(self.cells)[:60]}) {problem}")

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


class Layout(NamedTuple):
    #: The rows above the edges. The last of them is the header, if there is one.
    preamble: list[Row]
    ends: tuple[int, int]
    has_header: bool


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
    body = sample[len(layout.preamble) :]
    if not body:
        raise ValueError("it has no edges: each row must name two nodes")
    _check_columns(layout, body, delimiter)
    names, arcs, last = _collect(chain(body, rows), layout, len(body[0].cells), delimiter)
    _check_outer_rows(layout, body[0], last, names, arcs)
    network = Network(_labels(list(names)), arcs)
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
            line = re.sub(r'\s#[^"]*$|\s\{\}', "", line)
            line = re.sub(r"\s\{.*\}", " {attributes}", line)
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


def _named_ends(cells: list[str]) -> tuple[int, int] | None:
    """The columns of an edge's ends, if these cells are a header that is known."""
    words = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    bare = [re.sub(r"node|vertex|id$|name$", "", word) for word in words]
    for first, second in END_NAMES:
        if first in bare and second in bare:
            return bare.index(first), bare.index(second)
    for stem in ("node", "vertex"):
        for first, second in ("12", "ab"):
            # These are as likely to name two nodes, so they are judged like any first row.
            if len(cells) > 2 and stem + first in words and stem + second in words[2:]:
                return words.index(stem + first), words.index(stem + second)
    return None


def _layout(sample: list[Row]) -> Layout:
    for k, row in enumerate(sample):
        if ends := _named_ends(row.cells):
            return Layout(sample[: k + 1], ends, True)
    n_titles = next((k for k, row in enumerate(sample) if row.n_filled > 1), len(sample))
    numbered = [sum(bool(_is_number(cell)) for cell in row.cells[:2]) for row in sample]
    n_worded = next((k for k, n in enumerate(numbered) if n), len(sample))
    if n_titles < n_worded < len(sample) and 2 * numbered.count(2) >= len(sample) - n_worded:
        return Layout(sample[:n_worded], (0, 1), True)  # words above numbers
    return Layout(sample[:n_titles], (0, 1), False)


def _check_columns(layout: Layout, body: list[Row], delimiter: str) -> None:
    """Make sure that the ends are the right columns, and say that any others are ignored."""
    header = layout.preamble[-1].cells if layout.has_header else []
    extras = {
        (column, cell)
        for row in body
        for column, cell in enumerate(row.cells)
        if cell and column not in layout.ends
    }
    if not extras:
        return
    columns = sorted({column for column, _ in extras})
    if _named_ends(header) is None:
        numeric = all(_is_number(cell) or cell == "{attributes}" for _, cell in extras)
        weighted = [cell.lower() for cell in header[2:] if cell] == ["weight"]
        if not (weighted or (numeric and not header and columns[-1] < MAX_UNNAMED_COLUMNS)):
            quote = ", and quote names that hold spaces" * (delimiter == " ")
            row = next(row for row in body if any(row.cells[2:]))
            raise row.fault(f"has more columns than an edge's two ends; {NAME_COLUMNS}{quote}")
    names = [(header[c] if c < len(header) else "") or f"column {c + 1}" for c in columns]
    warn(f"every edge is one undirected game, so these columns are ignored: {', '.join(names)}")


def _collect(
    rows: Iterable[Row], layout: Layout, width: int, delimiter: str
) -> tuple[dict[str, int], Ints, Row]:
    """Each name's number, each row's two numbers, and the last row."""
    header = layout.preamble[-1].cells if layout.has_header else None
    first, second = layout.ends
    if header and len(header) > max(layout.ends) and (delimiter != " " or _named_ends(header)):
        width = len(header)
    names: dict[str, int] = {}
    ends = array("q")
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
            if not name.isascii():
                name = unicodedata.normalize("NFC", name)
            if (number := names.get(name)) is None:
                if "\n" in name:
                    raise row.fault("has a name that runs past the line; check its quotes")
                number = names[name] = len(names)
            ends.append(number)
        if len(ends) > 4 * MAX_EDGES:
            raise row.fault(f"is past the limit of {MAX_EDGES:,} edges")
    return names, np.frombuffer(ends, np.int64).reshape(-1, 2), row


def _check_outer_rows(
    layout: Layout, first: Row, last: Row, names: dict[str, int], arcs: Ints
) -> None:
    """Refuse if a row that was skipped may be an edge, or one that was kept may not be."""
    for row in layout.preamble:
        words = [cell for cell in row.cells[:2] if cell and not _is_number(cell)]
        titled = layout.has_header and row is not layout.preamble[-1]
        if (titled or row.n_filled < 2) and len(words) == 2 and names.keys() & words:
            raise row.fault("is above the header, but names a node; move it, or start it with #")
    mentions = np.bincount(arcs.ravel())
    numeric = np.array([bool(_is_number(name)) for name in names])
    if not layout.has_header and len(arcs) > 1:
        words_at_top = arcs[0][~numeric[arcs[0]]]
        if len(words_at_top) and np.array_equal(
            mentions[words_at_top], _own(arcs[0], words_at_top)
        ):
            raise first.fault(
                "may be a header or an edge, as its names occur nowhere else; "
                f"start it with # if it is no edge, or {NAME_COLUMNS}"
            )
        if len(arcs) > 4 and first.cells == [str(len(np.unique(arcs[1:]))), str(len(arcs) - 1)]:
            raise first.fault(
                f"may count the nodes and edges; start it with # if so, or {NAME_COLUMNS}"
            )
    odd = np.flatnonzero(numeric != (numeric.mean() > 0.5))
    if len(arcs) > 2 and len(odd) and np.array_equal(mentions[odd], _own(arcs[-1], odd)):
        raise last.fault(
            "is unlike the edges above it; start it with # if it is a total or a note, "
            "or move it up"
        )


def _own(arc: Ints, nodes: Ints) -> Ints:
    """How often one row mentions each of these nodes."""
    mentions: Ints = (nodes[:, None] == arc).sum(axis=1)
    return mentions


def _labels(names: list[str]) -> tuple[Hashable, ...]:
    if all(map(_is_whole, names)):
        return tuple(map(int, names))
    spellings: dict[str, str] = {}
    for name in names:
        plain = re.sub(r"^\+?0*(?=\d)|[.,]0+$", "", name) if _is_number(name) else name
        if (other := spellings.setdefault(plain, name)) != name:
            raise ValueError(f"{other!r} and {name!r} may be one node or two; spell them alike")
    return tuple(names)
