"""A folder of results: one JSON file a finished run, named by all that decided it."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gtrl_envs.files import atomic, unused_name
from gtrl_experiments.runs import FORMAT, FORMAT_VERSION, Record, key_of


def read_record(path: str | os.PathLike[str]) -> Record:
    """One stored run, as the page on formats describes it."""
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
        self._index()
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / "runs" / f"{key}.json"

    def agent_path(self, key: str) -> Path:
        """Where the agent of a run that keeps it is. Workers may stand in another folder."""
        return self._path(key).with_suffix(".npz").resolve()

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def __getitem__(self, key: str) -> Record:
        return read_record(self._path(key))

    def add(self, key: str, record: Record) -> None:
        if key_of(record["run"]) != key:
            raise ValueError("the worker has other code or files than this process")
        if "agent" in record:  # first, as the record says that the run is stored
            with atomic(self.agent_path(key)) as file:
                file.write(record.pop("agent"))
        with atomic(self._path(key)) as file:
            file.write(json.dumps(record).encode())

    def _index(self) -> Record:
        """Which runs the tables and figures came from, and their names."""
        path = self.folder / "index.json"
        if not path.exists():
            return {"runs": "other", "files": []}
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            index: Record = json.loads(path.read_bytes())
            inside = all(
                (self.folder / name).resolve().is_relative_to(self.folder.resolve())
                for name in index["files"]
            )
            if index.keys() == {"runs", "files"} and index["runs"].isalnum() and inside:
                return index
        raise ValueError(f"{path} is not a sweep's index, so is not replaced; choose another --out")

    def publish(self, about: Iterable[str], files: dict[str, bytes]) -> None:
        """Write tables and figures. Any that would be lost, edits too, move to `earlier/`."""
        before, contents = (
            self._index(),
            {"runs": key_of({"about": sorted(about)}), "files": sorted(files)},
        )
        for name in {*before["files"], *files}:
            if (path := self.folder / name).is_file() and path.read_bytes() != files.get(name):
                kept = unused_name(self.folder / "earlier" / before["runs"] / name)
                kept.parent.mkdir(parents=True, exist_ok=True)
                path.replace(kept)
        for name, data in {"index.json": json.dumps(contents).encode(), **files}.items():
            with atomic(self.folder / name) as file:
                file.write(data)
