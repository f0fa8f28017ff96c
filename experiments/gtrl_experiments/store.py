"""A folder of results: one JSON file a finished run, named by all that decided it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from gtrl_envs.files import atomic
from gtrl_experiments.runs import FORMAT, FORMAT_VERSION, Record, key_of


def read_record(path: str | os.PathLike[str]) -> Record:
    try:
        record: Record = json.loads(Path(path).read_text("utf-8"))
        version = record["format_version"] if record["format"] == FORMAT else None
    except (ValueError, LookupError, TypeError):
        version = None
    if version is None:
        raise ValueError(f"{path} is not a stored run, or is damaged; remove it to run it again")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than {FORMAT_VERSION}: upgrade gtrl-envs"
        )
    return record


class Store:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / "runs" / f"{key}.json"

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def __getitem__(self, key: str) -> Record:
        return read_record(self._path(key))

    def add(self, key: str, record: Record) -> None:
        if key_of(record["run"]) != key:
            raise ValueError("the worker has other code or files than this process")
        with atomic(self._path(key)) as file:
            file.write(json.dumps(record).encode())

    def publish(self, about: Iterable[str], files: dict[str, bytes]) -> None:
        """Write tables and figures. Any that came from other runs first move to `earlier/`."""
        index = self.folder / "index.json"
        contents = {"runs": key_of({"about": sorted(about)}), "files": sorted(files)}
        before: Record = (
            json.loads(index.read_text("utf-8"))
            if index.exists()
            else {"runs": "other", "files": []}
        )
        if before["runs"] != contents["runs"]:
            for name in {*before["files"], *files}:
                if (self.folder / name).is_file():
                    kept = self.folder / "earlier" / before["runs"] / name
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    (self.folder / name).replace(kept)
        for name, data in {"index.json": json.dumps(contents).encode(), **files}.items():
            with atomic(self.folder / name) as file:
                file.write(data)
