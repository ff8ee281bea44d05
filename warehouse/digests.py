"""What the reports tell, as frames from the published tables."""

from collections.abc import Iterable

import duckdb
import pandas as pd

from schemas.errors import RiverwqError
from warehouse.published import connect
from warehouse.queries import queries
from warehouse.workspace import Workspace

Frames = dict[str, pd.DataFrame]


def digest_of_month(connection: duckdb.DuckDBPyConnection, asked: Frames) -> Frames:
    return _digest(connection, asked, ("shown", "news"), "digest")


def digest_of_year(workspace: Workspace, asked: Frames) -> Frames:
    with connect(workspace) as connection:
        try:
            return _digest(connection, asked, ("shown",), "year")
        except duckdb.CatalogException, duckdb.BinderException:
            raise RiverwqError("An earlier release published this warehouse. Use `riverwq run` once first.") from None


def _digest(connection: duckdb.DuckDBPyConnection, asked: Frames, preparations: Iterable[str], own: str) -> Frames:
    """`asked` has the frames that sql/shown.sql and sql/news.sql name."""
    for name, frame in asked.items():
        connection.register(name, frame)
    for statement in (statement for file in preparations for statement in queries(file).values()):
        connection.execute(statement)
    wanted = queries("overview") | queries(own) | queries("station_pages")
    return {name: connection.execute(query).df() for name, query in wanted.items()}
