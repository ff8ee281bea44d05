"""Format 1 to format 2, as one more commit. No earlier commit is touched, so a kill at any point loses nothing."""

import json
from collections.abc import Mapping

from warehouse.history import History
from warehouse.queries import queries

# The columns of format 1 that the migration reads. A store may have no file of a table.
_FORMAT_1 = {
    "deliveries": "delivery_id TEXT, arrival INT, source_file TEXT, named_source TEXT, status TEXT, values_commit INT",
    "measurements": "station_id TEXT, sampled_at TIMESTAMP, parameter TEXT, value DOUBLE, censoring TEXT, flag TEXT, "
    "preference INT, source_sheet TEXT, source_row BIGINT, arrival INT",
    "quarantine": "arrival INT, source_sheet TEXT, source_row BIGINT, source_column TEXT, raw_unit TEXT, message TEXT",
    "validations": "arrival INT",
    "set_aside": "arrival INT",
    "stations": "arrival INT",
}


def draft_migration(history: History, blocks: Mapping[str, list[str]]) -> None:
    """Write the commit's tables into the store's draft. `blocks` has each source's blocks of settings at that time."""
    store, connection = history.store, history.connection
    connection.execute("CREATE SCHEMA old")
    for table, columns in _FORMAT_1.items():
        history.view_files(f"old.{table}", store.paths(f"{table}.parquet", formats=[1]), columns)
    connection.execute(
        "CREATE TABLE latest AS FROM old.deliveries QUALIFY commit = max(commit) OVER (PARTITION BY delivery_id);"
        "CREATE VIEW last_read AS SELECT values_commit AS commit FROM latest"
    )
    given = {"commit": store.next_number, "sources": ["", *blocks], "blocks": ["[]", *map(json.dumps, blocks.values())]}
    for table, sql in queries("format_1").items():
        store.write({table: history.parts(sql, given if table == "deliveries" else None)})
