"""The store as a database in memory, with a view `stored.x` over the Parquet files of each stored table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

import duckdb
import pandas as pd
import pyarrow as pa

from schemas.parameters import PARAMETERS
from schemas.tables import STORED
from warehouse.queries import literal, queries
from warehouse.store import FORMAT_VERSION, Store

MEMORY_LIMIT = "1500MB"  # past it, DuckDB spills to the store's scratch folder
# The migration carried these over from format 1, whose own files of them are not read again.
_MIGRATED = ("deliveries", "validations", "set_aside", "stations")
_ROWS_AT_ONCE = 1 << 19


class History:
    def __init__(self, store: Store) -> None:
        self.store = store
        store.scratch.mkdir(parents=True, exist_ok=True)
        settings: dict[str, Any] = {
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(store.scratch / "spill"),
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": False,
        }
        self.connection = duckdb.connect(config=settings)
        self.connection.execute(f"CREATE SCHEMA stored; SET enable_progress_bar = false; {queries('macros')['macros']}")
        self.connection.register("built_in", _BUILT_IN)
        self._viewed: dict[str, dict[int, Path]] = {}
        self._reading_commits: set[int] = set()
        self.is_added_up = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def frame(self, query: str, **parameters: object) -> pd.DataFrame:
        """The result of a query of sql/history.sql."""
        return self.table(queries("history")[query], parameters).to_pandas(date_as_object=False)

    def records[Record](
        self, kind: type[Record], query: str, file: str = "history", **parameters: object
    ) -> list[Record]:
        """The same, as instances of a dataclass."""
        self._view_those_in(sql := queries(file)[query])
        rows = self.connection.sql(sql, params=parameters or None)
        names = [field.name for field in fields(kind) if field.name in rows.columns]  # type: ignore[arg-type]
        places = [rows.columns.index(name) for name in names]
        return [kind(**{name: row[at] for name, at in zip(names, places, strict=True)}) for row in rows.fetchall()]

    def table(self, sql: str, parameters: Mapping[str, object] | None = None) -> pa.Table:
        self._view_those_in(sql)
        return self.connection.sql(sql, params=dict(parameters) if parameters else None).to_arrow_table()

    def parts(self, sql: str, parameters: Mapping[str, object] | None = None) -> Iterator[pa.Table]:
        """A result that may be too large to hold at once."""
        self._view_those_in(sql)
        batches = self.connection.sql(sql, params=parameters).to_arrow_reader(_ROWS_AT_ONCE)
        return (pa.Table.from_batches([batch]) for batch in batches)

    def run(self, *statements: str) -> None:
        for sql in statements:
            self._view_those_in(sql)
            self.connection.execute(sql)

    def add_up_deliveries(self, since_step: int | None = None) -> None:
        """Run sql/deliveries.sql. `stored.readings` then has each file's last reading, and any since that step."""
        self.run(*queries("deliveries").values())
        wanted = (
            "SELECT commit FROM versions WHERE until >= $step UNION SELECT max(commit) FROM versions GROUP BY arrival"
        )
        self._reading_commits = set(self.table(wanted, {"step": since_step})["commit"].to_pylist())
        self.run(queries("weighing")["known"])
        self.is_added_up = True

    def view_files(self, name: str, paths: Mapping[int, Path], columns: str) -> None:
        """A view of one file of each commit, with that commit's number. With no files, it has these columns."""
        if paths:
            files = f"read_parquet([{', '.join(map(file_literal, paths.values()))}], hive_partitioning = false)"
            rows = f"SELECT *, {list(paths)}[file_index::INT + 1] AS commit FROM {files}"
        else:
            empty = f"no_{name.replace('.', '_')}"
            self.connection.execute(f"CREATE TABLE IF NOT EXISTS {empty} ({columns}, commit INT)")
            rows = f"FROM {empty}"
        self.connection.execute(f"CREATE OR REPLACE VIEW {name} AS {rows}")

    def _view_those_in(self, sql: str) -> None:
        for table in set(re.findall(r"\bstored\.(\w+)", sql)):
            paths = self.store.paths(f"{table}.parquet", range(2 if table in _MIGRATED else 1, FORMAT_VERSION + 1))
            if table == "readings":
                paths = {number: path for number, path in paths.items() if number in self._reading_commits}
            if self._viewed.get(table) != paths:
                self.view_files(f"stored.{table}", paths, STORED[table].sql_columns)
                self._viewed[table] = paths


def file_literal(path: Path) -> str:
    """Brackets, stars and question marks in a folder's name would be taken as a pattern."""
    return literal(re.sub(r"([\[*?])", r"[\1]", str(path)))


_BUILT_IN = pa.table(
    {"parameter": list(PARAMETERS)}
    | {
        name: [getattr(parameter, name) for parameter in PARAMETERS.values()]
        for name in ("unit", "basis", "molar_mass", "replicate_gap", "replicate_factor")
    }
)
