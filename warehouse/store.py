"""The truth: numbered, immutable commits of Parquet files, and the bytes of every delivery."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.errors import StoreError
from schemas.tables import STORED, Table
from warehouse.files import move_into_place, sha256, sync, write_whole
from warehouse.workspace import Workspace

# Raise it when a stored table changes in a way that this release would misread, and add a migration.
FORMAT_VERSION = 1
_ARROW_TYPES = {
    "text": pa.string(), "double": pa.float64(), "int": pa.int64(), "bool": pa.bool_(),
    "timestamp": pa.timestamp("us"), "date": pa.date32(),
}  # fmt: skip
_ROWS_AT_ONCE = 1 << 19
_RESTORE = "Nothing was changed. Restore it from a backup."


@dataclass(frozen=True)
class Commit:
    number: int
    folder: Path
    files: dict[str, str]  # name: SHA-256


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.scratch = workspace.store / "scratch"
        self._folder = workspace.store / "commits"
        numbers = [int(path.name) for path in self._folder.glob("[0-9]*") if path.name.isdecimal()]
        self.commits = [self._open(number) for number in range(1, max(numbers, default=0) + 1)]

    @property
    def next_number(self) -> int:
        return len(self.commits) + 1

    def commit(self, kind: str, tables: Mapping[str, pd.DataFrame], files: Mapping[str, bytes] | None = None) -> None:
        """Stage, sync, rename: the commit exists whole, or not at all."""
        with self.workspace.lock:
            staged = self.scratch / "commit"
            staged.mkdir(parents=True)
            try:
                for name, frame in tables.items():
                    if len(frame):
                        _write_parquet(STORED[name], frame, staged / f"{name}.parquet")
                for name, content in (files or {}).items():
                    (staged / name).write_bytes(content)
                hashes = {path.name: sha256(path) for path in sorted(staged.iterdir())}
                manifest = {"format_version": FORMAT_VERSION, "kind": kind, "files": hashes}
                (staged / "manifest.json").write_text(json.dumps(manifest, indent=1))
                for path in staged.iterdir():
                    sync(path)
                move_into_place(staged, self._folder / f"{self.next_number:06}")
            finally:
                shutil.rmtree(staged, ignore_errors=True)
            self.commits.append(self._open(self.next_number))

    def paths(self, name: str) -> dict[int, Path]:
        """The file of that name in each commit that has one."""
        return {commit.number: commit.folder / name for commit in self.commits if name in commit.files}

    def verify(self, last_known: int) -> None:
        if last_known > len(self.commits):
            raise StoreError(f"Commit {self.next_number:06} is missing from {self._folder}. {_RESTORE}")
        for commit in self.commits:
            for name, expected in commit.files.items():
                path = commit.folder / name
                if not path.is_file() or sha256(path) != expected:
                    fault = "does not match its checksum" if path.exists() else "is missing"
                    raise StoreError(f"Commit {commit.number:06} is damaged: {path} {fault}. {_RESTORE}")

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def archive(self, content: bytes) -> Path:
        path = self.raw(hashlib.sha256(content).hexdigest())
        if not path.exists() or sha256(path) != path.name:
            write_whole(path, content)
        return path

    def raw(self, delivery_id: str) -> Path:
        return self.workspace.store / "raw" / delivery_id

    def _open(self, number: int) -> Commit:
        folder = self._folder / f"{number:06}"
        try:
            manifest = json.loads((folder / "manifest.json").read_bytes())
            if (version := manifest["format_version"]) > FORMAT_VERSION:
                raise StoreError(
                    f"Commit {number:06} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                    "Nothing was changed. Upgrade riverwq."
                )
            return Commit(number, folder, dict(manifest["files"]))
        except (OSError, ValueError, KeyError, TypeError):
            raise StoreError(f"Commit {number:06} is damaged: {folder} has no readable manifest. {_RESTORE}") from None


def to_arrow(table: Table, frame: pd.DataFrame) -> pa.Table:
    """The table's columns and no others. Categories stay dictionaries, which is text to any reader."""
    arrays = []
    for column in table.columns:
        wanted = _ARROW_TYPES[column.type]
        array = pa.array(frame[column.name], from_pandas=True) if column.name in frame else pa.nulls(len(frame))
        if pa.types.is_dictionary(array.type):
            wanted = pa.dictionary(pa.int32(), pa.string())
        arrays.append(array.cast(wanted))
    return pa.table(arrays, [column.name for column in table.columns])


def _write_parquet(table: Table, frame: pd.DataFrame, path: Path) -> None:
    schema = to_arrow(table, frame.iloc[:1]).schema
    with pq.ParquetWriter(path, schema, compression="zstd", store_schema=False) as writer:
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            writer.write_table(to_arrow(table, frame.iloc[start : start + _ROWS_AT_ONCE]))
