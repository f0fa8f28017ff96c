"""Builds the info dictionaries, which cost a single environment more than its rules do.

A dict display is several times quicker than filling a dict key by key. The keys are known only at
run time, so the display is compiled then, the way `dataclasses` builds `__init__`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gtrl_envs.core.arrays import Array

#: Up to this many names, spelling out every cell beats a loop over columns.
FEW = 8


def _function(expression: str, arrays: Mapping[str, Array], **names: Any) -> Any:
    """Array k is `a{k}`, and its memoryview, which yields Python numbers fastest, `m{k}`."""
    for k, array in enumerate(arrays.values()):
        names |= {f"a{k}": array, f"m{k}": array.data}
    return eval(f"lambda: {expression}", names)


def _display(columns: Mapping[str, Array], row: int) -> str:
    cells = (
        f"{key!r}: a{k}[{row}].copy()" if array.ndim > 1 else f"{key!r}: m{k}[{row}]"
        for k, (key, array) in enumerate(columns.items())
    )
    return f"{{{', '.join(cells)}}}"


def record_reader(columns: Mapping[str, Array]) -> Callable[[], dict[str, Any]]:
    """A function that copies the first row of these live arrays into a dict."""
    return _function(_display(columns, 0), columns)  # type: ignore[no-any-return]


def table_reader(
    names: Sequence[Any], columns: Mapping[str, Array]
) -> Callable[[], dict[Any, dict[str, Any]]]:
    """A function that gives each name the dict of its row of these live arrays."""
    if len(names) <= FEW:
        table = ", ".join(f"{name!r}: {_display(columns, row)}" for row, name in enumerate(names))
    else:
        items = "".join(f"{key!r}: v{k}, " for k, key in enumerate(columns))
        values = "".join(f"v{k}, " for k in range(len(columns)))
        sources = "".join(
            f", a{k}.{'copy' if array.ndim > 1 else 'tolist'}()"
            for k, array in enumerate(columns.values())
        )
        table = f"name: {{{items}}} for name, {values}in zip(names{sources})"
    return _function(f"{{{table}}}", columns, names=names)  # type: ignore[no-any-return]
