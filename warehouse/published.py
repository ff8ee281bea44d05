"""Reading the published database. This imports little, so that `status` and `sql` answer at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryDirectory

import duckdb

from schemas.errors import RiverwqError, UsageError
from warehouse.queries import literal, queries
from warehouse.workspace import Workspace

_READING = ("SELECT", "EXPLAIN", "MULTI")  # PIVOT is planned as several statements


@contextmanager
def connect(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """Read-only, and shut off from other files and the network."""
    workspace.require()
    if not workspace.database.exists():
        raise RiverwqError(
            f"Nothing is published in {workspace.root} yet. Put files in its inbox and use `riverwq run`."
        )
    try:
        connection = duckdb.connect(workspace.database, read_only=True)
    except duckdb.Error:  # a BI tool has it open for writing, or has left a log; the copies hold the same rows
        connection = _parquet_copies(workspace)
    # DuckDB may always write in the folder that large queries spill to, which by default is in published/.
    with TemporaryDirectory(prefix="riverwq-sql-") as spill, connection:
        connection.execute(
            f"SET temp_directory = {literal(spill)}; SET enable_progress_bar = false;"
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        yield connection


def _parquet_copies(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    """Arrow reads the files. DuckDB could write to any file that it may read, and takes `*` in a path as a pattern."""
    import pyarrow.dataset

    connection = duckdb.connect()
    for path in workspace.parquet.glob("*.parquet"):
        try:
            connection.register(path.stem, pyarrow.dataset.dataset(path))
        except pyarrow.ArrowInvalid:
            raise RiverwqError(f"{path} is damaged. `riverwq run` publishes it again.") from None
    return connection


@contextmanager
def query(workspace: Workspace, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[object, ...]]]]:
    """The column names, and the rows as they come."""
    with connect(workspace) as connection:
        try:
            # This only gives a plain message. A SELECT can hold a COPY, so it is the connection that forbids writing.
            statements = connection.extract_statements(sql)
            if not statements or any(statement.type.name not in _READING for statement in statements):
                raise UsageError(
                    "`riverwq sql` takes a query that only reads. The warehouse changes through deliveries."
                )
            result = connection.execute(sql)
            yield (
                [column[0] for column in result.description],
                chain.from_iterable(iter(lambda: result.fetchmany(2048), [])),
            )
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def overview(workspace: Workspace) -> dict[str, tuple[list[str], list[tuple[object, ...]]]]:
    """The results of sql/status.sql."""
    with connect(workspace) as connection:
        results = {}
        for name, sql in queries("status").items():
            result = connection.execute(sql)
            results[name] = [column[0] for column in result.description], result.fetchall()
        return results
