"""The gauged stations' discharge and samples, saved so that they can be read one station at a time."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from schemas.parameters import DAILY_CODES
from warehouse.history import History
from warehouse.queries import literal, queries
from warehouse.standing import Standing

_ROW_GROUP = 10_000


class Gauged(NamedTuple):
    station_id: str
    gauge: str
    discharge: pd.Series  # by date
    measurements: pd.DataFrame


def save_gauged(history: History, standing: Standing, gauges: Mapping[str, str]) -> None:
    """Of a settled history. `gauges` names a gauge for a station, in the place of any that it has itself."""
    history.run(f"CREATE OR REPLACE TABLE discharge AS {queries('gauges')['discharge']}")
    stations = {*history.table("SELECT DISTINCT station_id FROM discharge")["station_id"].to_pylist(), *gauges}
    if not stations:
        return
    history.connection.register("gauged", pa.table({"station_id": sorted(stations)}))
    rows = {
        "discharge": "FROM discharge ORDER BY ALL",
        "gauged": queries("gauges")["measurements"].format(codes=list(DAILY_CODES)),
    }
    for name, query in rows.items():
        history.run(f"COPY ({query}) TO {literal(standing.folder / f'{name}.parquet')} (ROW_GROUP_SIZE {_ROW_GROUP})")


def gauged_stations(standing: Standing, gauges: Mapping[str, str]) -> Iterator[Gauged]:
    """Those with samples, one at a time, so that memory does not grow with their number."""
    if not (standing.folder / "gauged.parquet").exists():
        return

    def rows_of(name: str, station: str) -> pd.DataFrame:
        table = pq.read_table(
            standing.folder / f"{name}.parquet", filters=[("station_id", "=", station)], partitioning=None
        )
        return table.to_pandas(date_as_object=False)

    stations = pq.read_table(standing.folder / "gauged.parquet", columns=["station_id"], partitioning=None)[
        "station_id"
    ]
    for station in sorted(stations.unique().to_pylist()):
        gauge = gauges.get(station, station)
        discharge = rows_of("discharge", gauge).set_index("date")["discharge"].sort_index()
        yield Gauged(station, gauge, discharge, rows_of("gauged", station).sort_values("sampled_at", kind="stable"))


def daily_checks(history: History) -> pd.DataFrame:
    return history.table(queries("gauges")["daily_checks"]).to_pandas(date_as_object=False)


def scored_checks(history: History) -> pd.DataFrame:
    """Of a settled history. The observed values are those that stand now, after any correction."""
    checks = daily_checks(history)
    return checks if checks.empty else history.table(queries("gauges")["scored_checks"]).to_pandas(date_as_object=False)
