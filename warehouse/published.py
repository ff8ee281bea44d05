"""Reading the published database. This imports little, so that `status` and `sql` answer at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import duckdb

from schemas.errors import RiverwqError, UsageError
from warehouse.queries import literal, queries
from warehouse.workspace import Workspace


def connect(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    """Read-only, and shut off from other files and the network."""
    workspace.require()
    if not workspace.database.exists():
        raise RiverwqError(
            f"Nothing is published in {workspace.root} yet. Put files in its inbox and use `riverwq run`."
        )
    try:
        connection = duckdb.connect(workspace.database, read_only=True)
    except duckdb.Error:  # a BI tool has it open for writing, or has left a log; the copies hold the same rows
        connection = duckdb.connect()
        for path in workspace.parquet.glob("*.parquet"):
            connection.read_parquet(str(path).replace("[", "[[]"), hive_partitioning=False).create_view(path.stem)
        connection.execute(f"SET allowed_directories = [{literal(workspace.parquet)}]")
    connection.execute(
        "SET enable_progress_bar = false; SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


@contextmanager
def query(workspace: Workspace, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[object, ...]]]]:
    """The column names, and the rows as they come."""
    with connect(workspace) as connection:
        try:
            statements = connection.extract_statements(sql)
            reading = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
            # PIVOT is planned as a type of its own and then a SELECT.
            if not statements or statements[-1].type not in reading:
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
