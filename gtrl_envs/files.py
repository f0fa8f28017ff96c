"""Writing files so that a crash never leaves half of one."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail before long work, rather than after it, if `atomic` could not write here."""
    target = Path(path)
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise IsADirectoryError(f"{target} is a folder; give a file's name")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write to {target.parent}")


def unused_name(path: Path) -> Path:
    """This path or, if it is taken, the first free one of `stem-2`, `stem-3` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{k}") for k in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())
