"""Builds the info dictionaries, which cost a single environment more than its rules do.

A dict display is several times quicker than filling a dict key by key. The keys are known only at
run time, so the display is compiled then, the way `dataclasses` builds `__init__`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gtrl_envs.core.arrays import Array

#: Up to this many names, spelling out every cell beats a loop over columns.
FEW = 8


def _function(expression: str, scope: dict[str, Any]) -> Any:
    return eval(f"lambda: {expression}", scope)


def _display(columns: Mapping[str, Array], row: int, scope: dict[str, Any]) -> str:
    """The source of one row's dict. Numbers come from memoryviews, which yield them fastest."""
    cells = []
    for key, array in columns.items():
        name = f"a{len(scope)}"
        scope[name] = array[row].copy if array.ndim > 1 else array.data
        cells.append(f"{key!r}: {name}()" if array.ndim > 1 else f"{key!r}: {name}[{row}]")
    return f"{{{', '.join(cells)}}}"


def record_reader(columns: Mapping[str, Array]) -> Callable[[], dict[str, Any]]:
    """A function that copies the first row of these live arrays into a dict."""
    scope: dict[str, Any] = {}
    return _function(_display(columns, 0, scope), scope)  # type: ignore[no-any-return]


def table_reader(
    names: Sequence[Any], columns: Mapping[str, Array]
) -> Callable[[], dict[Any, dict[str, Any]]]:
    """A function that gives each name the dict of its row of these live arrays."""
    scope: dict[str, Any] = {"names": names}
    if len(names) <= FEW:
        table = ", ".join(f"{n!r}: {_display(columns, row, scope)}" for row, n in enumerate(names))
    else:
        scope["readers"] = [a.copy if a.ndim > 1 else a.tolist for a in columns.values()]
        items = "".join(f"{key!r}: v{k}, " for k, key in enumerate(columns))
        values = "".join(f"v{k}, " for k in range(len(columns)))
        table = f"name: {{{items}}} for name, {values}in zip(names, *[read() for read in readers])"
    return _function(f"{{{table}}}", scope)  # type: ignore[no-any-return]
