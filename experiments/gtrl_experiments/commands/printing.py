"""Results as aligned text, or as JSON."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence

from gtrl_agents import Evaluation, Interval


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def table(heading: str, results: Mapping[str, Evaluation]) -> str:
    metrics = list(dict.fromkeys(name for result in results.values() for name in result.summary))
    rows = [[name, *(_show(r.summary.get(m)) for m in metrics)] for name, r in results.items()]
    return aligned([[heading, *metrics], *rows])


def as_data(result: Evaluation) -> dict[str, dict[str, float]]:
    return {metric: interval._asdict() for metric, interval in result.summary.items()}


def print_result(
    arguments: Namespace, data: object, text: str, results: Iterable[Evaluation], *more: str
) -> None:
    """The data under `--json`, with the notes kept apart from it; otherwise the text."""
    footer = f"Means and 95% intervals. Episodes: {arguments.episodes:,}."
    print(json.dumps(data) if arguments.json else f"{text}\n{footer}")
    for note in dict.fromkeys([*more, *(note for result in results for note in result.notes)]):
        print(note, file=sys.stderr if arguments.json else sys.stdout)


def _show(interval: Interval | None) -> str:
    """To two significant digits of the interval's width."""
    if interval is None:
        return "-"
    mean, low, high = interval
    if high - low < 1e-9:
        return f"{mean:z.6g}" if abs(mean) > 1e-9 else "0"
    digits = min(max(1 - math.floor(math.log10(high - low)), 0), 6)
    return f"{mean:z.{digits}f} [{low:z.{digits}f}, {high:z.{digits}f}]"
