"""Building river.duckdb and its Parquet copies apart, and swapping them in.

Any open connection blocks a writer, so the published file is never written to. Readers that have it
open keep the old data until they connect again.
"""

import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd

from schemas.errors import StoreError
from schemas.parameters import Catalogue
from schemas.tables import PUBLISHED, SQL_TYPES, STORED, Column, Table
from warehouse.digests import Frames, digest_of_month
from warehouse.files import move_into_place
from warehouse.history import History
from warehouse.queries import literal, queries
from warehouse.store import to_arrow

_STORAGE_VERSION = "v1.0.0"  # BI drivers run DuckDB 1.x, which cannot open a 2.0 file
_DATABASE = "river.duckdb"
_SWAP_ATTEMPTS = 5


def publish(
    history: History, folder: Path, catalogue: Catalogue, frames: Iterable[tuple[str, pd.DataFrame]], asked: Frames
) -> Frames:
    """Publish these frames with the tables of a settled history. It returns the month's digest, as `asked`."""
    draft = folder / ".draft"  # beside its destination, which may be another disk than the store's
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        # DuckDB takes a ? in a database's path for the start of a query string, and cannot write there.
        with tempfile.TemporaryDirectory(dir=None if "?" in str(draft.absolute()) else draft) as building:
            digest = _build(history, Path(building, _DATABASE), draft, catalogue, frames, asked)
            shutil.move(Path(building, _DATABASE), draft / _DATABASE)
        _swap(draft, folder / _DATABASE, folder / "parquet")
    except duckdb.IOException as error:
        cause = str(error).rpartition("Original error: ")[2]
        raise StoreError(
            f"Publishing failed: {cause}. The data is stored: free some space or mend the permissions, and run again."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return digest


def _build(
    history: History,
    database: Path,
    draft: Path,
    catalogue: Catalogue,
    frames: Iterable[tuple[str, pd.DataFrame]],
    asked: Frames,
) -> Frames:
    connection = history.connection
    options = f"STORAGE_VERSION '{_STORAGE_VERSION}', RECOVERY_MODE 'no_wal_writes'"  # a draft needs no log
    connection.execute(f"ATTACH {literal(database)} AS out ({options})")
    try:
        connection.execute("BEGIN;" + "".join(map(_definition, PUBLISHED.values())) + "COMMIT")
        connection.execute(f"CREATE OR REPLACE TEMP TABLE given_metrics ({STORED['metrics'].sql_columns})")
        with _readings_written_meanwhile(connection, draft):
            for name, frame in frames:
                if len(frame):
                    connection.register("given", to_arrow(PUBLISHED[name], frame))
                    connection.execute(
                        f"INSERT INTO {'given_metrics' if name == 'metrics' else f'out.{name}'} FROM given"
                    )
                    connection.unregister("given")
        parameters = pd.DataFrame([vars(parameter) | {"parameter": code} for code, parameter in catalogue.items()])
        connection.register("given_parameters", to_arrow(PUBLISHED["parameters"], parameters))
        history.run(*queries("quality_control").values())
        history.run(*(_insertion(name) for name in queries("publish") if name != "readings"))
        history.run(*(_copy(name, draft) for name in PUBLISHED if name != "readings"))
        connection.execute("CHECKPOINT out")
        with connection.cursor() as reader:
            return digest_of_month(reader.execute("USE out; SET enable_progress_bar = false"), asked)
    finally:
        connection.execute("DETACH DATABASE IF EXISTS out")


@contextmanager
def _readings_written_meanwhile(connection: duckdb.DuckDBPyConnection, draft: Path) -> Iterator[None]:
    """The largest table needs none of the frames, whose making keeps only one core busy."""
    with connection.cursor() as writer, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(
            writer.execute, f"SET enable_progress_bar = false; {_insertion('readings')}; {_copy('readings', draft)}"
        )
        try:
            yield
            writing.result()
        finally:
            writer.interrupt()


def _insertion(name: str) -> str:
    columns = ", ".join(f'"{column.name}"' for column in PUBLISHED[name].columns)
    return f"INSERT INTO out.{name} SELECT {columns} FROM ({queries('publish')[name]}\n)"


def _copy(name: str, draft: Path) -> str:
    """Giving up early on a dictionary for ids and values saves a sixth of the time."""
    return f"COPY out.{name} TO {literal(draft / f'{name}.parquet')} (DICTIONARY_SIZE_LIMIT 4000)"


def _definition(table: Table) -> str:
    """No primary key: its index takes five times as long to build as the table, and tests hold each key instead."""
    name = f"out.{table.name}"
    return "".join(
        [
            f"CREATE TABLE {name} ({', '.join(map(_column_definition, table.columns))});",
            f"COMMENT ON TABLE {name} IS {literal(table.about)};",
            *(f'COMMENT ON COLUMN {name}."{column.name}" IS {literal(column.meaning)};' for column in table.columns),
        ]
    )


def _column_definition(column: Column) -> str:
    """DuckDB would try each way to compress a text, which takes longer than writing it."""
    compression = "fsst" if column.name == "reading_id" else "dictionary"
    return f'"{column.name}" {SQL_TYPES[column.type]}' + (
        f" USING COMPRESSION {compression}" if column.type == "text" else ""
    )


def _swap(draft: Path, database: Path, parquet: Path) -> None:
    # A log that a BI tool left would be replayed onto the new file. It may hold someone's work, so it is kept.
    log = database.with_name(f"{database.name}.wal")
    is_clear = not log.exists() or _move(log, log.with_name(f"{log.name}.set-aside-{time.time_ns()}"))
    locked = [] if is_clear and _move(draft / database.name, database) else [database.name]
    locked += [path.name for path in sorted(draft.glob("*.parquet")) if not _move(path, parquet / path.name)]
    if locked:
        raise StoreError(
            f"{', '.join(locked)} could not be replaced: another program has it open, or it is write-protected. "
            "The data is stored; close that program and run again."
        )


def _move(staged: Path, path: Path) -> bool:
    """Windows refuses to replace a file that is open."""
    for attempt in range(_SWAP_ATTEMPTS):
        try:
            move_into_place(staged, path)
        except PermissionError:
            time.sleep(0.1 * 2**attempt)
        else:
            return True
    return False
