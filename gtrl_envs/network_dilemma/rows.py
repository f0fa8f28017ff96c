"""Splits the lines of a text table into cells, and turns cells into nodes' labels."""

import csv
import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

#: The lines from which the delimiter and the header are told.
SAMPLE = 500

is_number = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?").fullmatch
is_zero = re.compile(r"[+-]?0+([.,]0*)?(e[+-]?\d+)?|false", re.I).fullmatch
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


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def delimiter_of(head: list[str]) -> str:
    """The mark that splits most lines. A space stands for any run of spaces and tabs."""
    lines = [line.rstrip("\n") for line in head if line.strip(" \t\n,;|") and not is_comment(line)]
    unquoted = [re.sub(r'"[^"]*"', "name", line) for line in lines if not _is_spaced(line)]
    splits = {mark: sum(mark in line.strip() for line in unquoted) for mark in "\t;,|"}
    best = max(splits, key=splits.__getitem__)
    return best if 2 * splits[best] >= len(lines) and 2 * len(unquoted) > len(lines) else " "


def split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are neither empty nor comments."""
    started = False

    def uncommented(number: int, line: str) -> str:
        if is_comment(line):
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


def tidy(name: str) -> str:
    """One spelling for names that differ only in how they were typed or stored."""
    if name.isdecimal():
        return unicodedata.normalize("NFKC", name)
    if _is_float(name) and not _is_grouped(name) and int(number := Decimal(name)) == number:
        return str(int(number))
    return unicodedata.normalize("NFC", " ".join(name.split()))


def labels_of(names: list[str]) -> tuple[Hashable, ...]:
    """The names, as ints if all are whole numbers."""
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


def count_titles(rows: list[Row]) -> int:
    """The rows at the top that fill only one cell."""
    return next((k for k, row in enumerate(rows) if row.n_filled > 1), len(rows))
