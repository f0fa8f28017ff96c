"""Errors that say what to do instead."""

import difflib
from collections.abc import Iterable


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"; did you mean {names[nearest[0]]!r}?" if nearest else "."
    return ValueError(f"unknown {kind} {name!r}{hint} Known: {', '.join(names.values()) or 'none'}")


def missing_extra(feature: str, extra: str) -> ImportError:
    return ImportError(
        f"{feature} needs the {extra!r} extra: in a clone, run `pip install '.[{extra}]'`"
    )
