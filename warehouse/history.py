"""What the commits add up to: which value stands, and which models and predictions are on record."""

import re
from typing import Any

import duckdb
import pandas as pd

from schemas.parameters import CODES, NON_DETECT_SHARE
from schemas.tables import STORED
from warehouse.queries import literal, queries
from warehouse.store import Store

MEMORY_LIMIT = "1GB"  # past it, DuckDB spills to the store's scratch folder
_OF_A_DELIVERY = ("measurements", "quarantine", "validations", "set_aside", "stations")


class History:
    """A database in memory, with a view `stored.x` over the Parquet files of each stored table."""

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
        self.connection.execute("CREATE SCHEMA stored; SET enable_progress_bar = false")
        self._viewed: dict[str, list[int]] = {}
        self._settled: list[int] | None = None

    def frame(self, query: str, **parameters: object) -> pd.DataFrame:
        """The result of a query of sql/history.sql."""
        return self._table(queries("history")[query], parameters).to_pandas(date_as_object=False)

    def answers(self, query: str, target: str, definitions: dict[str, str]) -> pd.DataFrame:
        """The same, for a query of one target's predictions. The first definition is for every other station."""
        parts = queries("history")
        sql = parts[query].replace("{answers}", parts["answers"]).replace("{is_current}", parts["is_current"])
        own = {"stations": list(definitions), "definitions": list(definitions.values())}
        return self._table(sql, {"target": target, **own}).to_pandas(date_as_object=False)

    def records(self, query: str, **parameters: object) -> list[dict[str, Any]]:
        return self._table(queries("history")[query], parameters).to_pylist()

    def run(self, sql: str) -> None:
        self._view_those_in(sql)
        self.connection.execute(sql)

    def samples(self) -> pd.DataFrame:
        """The frame that riverwq.samples describes."""
        self.settle()
        columns = ", ".join(
            f"max(CASE place WHEN {place} THEN working END) AS {code}" for place, code in enumerate(CODES)
        )
        sql = queries("history")["samples"].format(columns=columns, codes=list(CODES), share=NON_DETECT_SHARE)
        return self._table(sql).to_pandas(self_destruct=True, split_blocks=False)

    def settle(self) -> None:
        """Work out which values stand, unless no delivery has changed since."""
        if self._settled != (deliveries := list(self.store.paths("deliveries.parquet"))):
            for statement in queries("standing").values():
                self.run(statement)
            self._settled = deliveries

    def _table(self, sql: str, parameters: dict[str, object] | None = None) -> Any:
        self._view_those_in(sql)
        return self.connection.sql(sql, params=parameters or None).to_arrow_table()

    def _view_those_in(self, sql: str) -> None:
        for table in set(re.findall(r"\bstored\.(\w+)", sql)):
            self._view(table)

    def _view(self, table: str) -> None:
        paths = self.store.paths(f"{table}.parquet")
        if table in _OF_A_DELIVERY:
            live = {row["values_commit"] for row in self.records("deliveries") if row["status"] == "accepted"}
            paths = {number: path for number, path in paths.items() if number in live}
        if self._viewed.get(table) == list(paths):
            return
        if paths:
            # Brackets and stars in a folder's name would be taken as a pattern.
            names = ", ".join(literal(re.sub(r"([\[*?])", r"[\1]", str(path))) for path in paths.values())
            files = f"read_parquet([{names}], hive_partitioning = false)"
            rows = f"SELECT *, {list(paths)}[file_index::INT + 1] AS commit FROM {files}"
        else:
            self.connection.execute(
                f"CREATE OR REPLACE TEMP TABLE no_{table} ({STORED[table].sql_columns}, commit INT)"
            )
            rows = f"FROM no_{table}"
        self.connection.execute(f"CREATE OR REPLACE VIEW stored.{table} AS {rows}")
        self._viewed[table] = list(paths)
