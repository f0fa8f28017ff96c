"""Builds the info dictionaries, which cost a single environment more than its rules do.

A dict display is several times quicker than filling a dict key by key. The keys are known only at
run time, so the display is compiled then, the way `dataclasses` builds `__init__`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gtrl_envs.core.arrays import Array


def _function(expression: str, arrays: Mapping[str, Array], **names: Any) -> Any:
    scope = {f"a{k}": array for k, array in enumerate(arrays.values())}
    return eval(f"lambda: {expression}", scope | names)


def record_reader(arrays: Mapping[str, Array]) -> Callable[[], dict[str, Any]]:
    """A function that copies these live arrays into a dict; 0-d ones become Python numbers."""
    items = [
        f"{key!r}: a{k}.{'copy' if array.ndim else 'item'}()"
        for k, (key, array) in enumerate(arrays.items())
    ]
    return _function(f"{{{', '.join(items)}}}", arrays)  # type: ignore[no-any-return]


def table_reader(
    names: Sequence[Any], columns: Mapping[str, Array]
) -> Callable[[], dict[Any, dict[str, Any]]]:
    """A function that gives each name the dict of its row of these live arrays."""
    items = "".join(f"{key!r}: v{k}, " for k, key in enumerate(columns))
    values = "".join(f"v{k}, " for k in range(len(columns)))
    sources = "".join(
        f", a{k}.{'copy' if array.ndim > 1 else 'tolist'}()"
        for k, array in enumerate(columns.values())
    )
    table = f"{{name: {{{items}}} for name, {values}in zip(names{sources})}}"
    return _function(table, columns, names=names)  # type: ignore[no-any-return]
