"""The truth: numbered, immutable commits of Parquet files, and the bytes of every delivery."""

import hashlib
import json
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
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
FORMAT_VERSION = 2
_ARROW_TYPES = {
    "text": pa.string(), "double": pa.float64(), "int": pa.int64(), "bool": pa.bool_(),
    "timestamp": pa.timestamp("us"), "date": pa.date32(),
}  # fmt: skip
_ROW_GROUP = 1 << 17
# Only these get statistics, which let a query skip rows and take a third of the time to write.
_FILTERED_BY = ("arrival", "outcome", "rule", "answers", "is_series", "target")
_RESTORE = "Nothing was changed. Restore it from a backup."

type Rows = pd.DataFrame | pa.Table | Iterator[pa.Table]


@dataclass(frozen=True)
class Commit:
    number: int
    folder: Path
    files: dict[str, str]  # name: SHA-256
    format_version: int


class Store:
    def __init__(self, workspace: Workspace, through: int | None = None, scratch: Path | None = None) -> None:
        """A reader that does not hold the lock has a `scratch` of its own, and may stop at an earlier commit."""
        self.workspace = workspace
        self.scratch = scratch or workspace.store / "scratch"
        self._folder = workspace.store / "commits"
        self._draft = self.scratch / "commit"
        numbers = [int(path.name) for path in self._folder.glob("[0-9]*") if path.name.isdecimal()]
        last = max(numbers, default=0) if through is None else through
        self.commits = [self._open(number) for number in range(1, last + 1)]

    @property
    def next_number(self) -> int:
        return len(self.commits) + 1

    @property
    def needs_migration(self) -> bool:
        return bool(self.commits) and self.commits[-1].format_version < FORMAT_VERSION

    def commit(self, kind: str, tables: Mapping[str, Rows], files: Mapping[str, bytes] | None = None) -> None:
        with self.drafting() as folder:
            self.write(tables)
            for name, content in (files or {}).items():
                (folder / name).write_bytes(content)
            self.land(kind)

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """The next commit, while it is written. Queries see it, and it is thrown away unless it has landed."""
        self._draft.mkdir(parents=True)
        try:
            yield self._draft
        finally:
            shutil.rmtree(self._draft, ignore_errors=True)

    def write(self, tables: Mapping[str, Rows]) -> None:
        for name, rows in tables.items():
            _write_parquet(STORED[name], rows, self._draft / f"{name}.parquet")

    def land(self, kind: str) -> None:
        """Sync and rename: the commit exists whole, or not at all."""
        with self.workspace.lock:
            hashes = {path.name: sha256(path) for path in sorted(self._draft.iterdir())}
            manifest = {"format_version": FORMAT_VERSION, "kind": kind, "files": hashes}
            (self._draft / "manifest.json").write_text(json.dumps(manifest, indent=1))
            for path in self._draft.iterdir():
                sync(path)
            move_into_place(self._draft, self._folder / f"{self.next_number:06}")
            self.commits.append(self._open(self.next_number))

    def paths(self, name: str, formats: Container[int] = range(FORMAT_VERSION + 1)) -> dict[int, Path]:
        """The file of that name in each commit of these formats that has one, and in the draft."""
        paths = {
            one.number: one.folder / name for one in self.commits if name in one.files and one.format_version in formats
        }
        is_drafted = FORMAT_VERSION in formats and (self._draft / name).exists()
        return paths | ({self.next_number: self._draft / name} if is_drafted else {})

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

    def damaged_archives(self, delivery_ids: Iterable[str]) -> list[str]:
        """The deliveries whose archived bytes are missing, or are not those that arrived."""
        return [name for name in delivery_ids if not self.raw(name).is_file() or sha256(self.raw(name)) != name]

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
            return Commit(number, folder, dict(manifest["files"]), version)
        except OSError, ValueError, KeyError, TypeError:
            raise StoreError(f"Commit {number:06} is damaged: {folder} has no readable manifest. {_RESTORE}") from None


def to_arrow(table: Table, rows: pd.DataFrame | pa.Table) -> pa.Table:
    """The table's columns and no others. Categories stay dictionaries, which is text to any reader."""
    names, arrays = rows.column_names if isinstance(rows, pa.Table) else rows.columns, []
    for column in table.columns:
        array = rows[column.name] if column.name in names else pa.nulls(len(rows))
        array = pa.array(array, from_pandas=True) if isinstance(array, pd.Series) else array
        is_category = pa.types.is_dictionary(array.type)
        arrays.append(array.cast(pa.dictionary(pa.int32(), pa.string()) if is_category else _ARROW_TYPES[column.type]))
    return pa.table(arrays, [column.name for column in table.columns])


def _write_parquet(table: Table, rows: Rows, path: Path) -> None:
    """A table with no rows has no file. A large one comes in parts."""
    parts = (to_arrow(table, part) for part in (rows if isinstance(rows, Iterator) else [rows]) if len(part))
    if (first := next(parts, None)) is None:
        return
    repeating = [column.name for column in table.columns if column.name != "cell"]
    filtered = [name for name in repeating if name in _FILTERED_BY]
    with (
        pq.ParquetWriter(
            path,
            first.schema,
            compression="zstd",
            store_schema=False,
            use_dictionary=repeating,
            write_statistics=filtered,
        ) as writer,
        ThreadPoolExecutor(1) as pool,
    ):
        writing = pool.submit(writer.write_table, first, _ROW_GROUP)
        for part in parts:  # the next part is made while the last is written
            writing.result()
            writing = pool.submit(writer.write_table, part, _ROW_GROUP)
        writing.result()
