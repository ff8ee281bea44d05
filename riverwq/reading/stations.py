"""What a file says about its stations."""

import numpy as np
import pandas as pd

from riverwq.reading.layout import Layout
from riverwq.reading.names import understand
from riverwq.reading.numbers import looks_like_date
from riverwq.reading.rows import Rows, plain_numbers
from schemas.errors import FileRejectedError

SAME_PLACE_KM = 10  # agencies refine coordinates by a few kilometres
EARTH_RADIUS_KM = 6371


def read_stations(rows: Rows, layout: Layout, trusted: np.ndarray) -> pd.DataFrame:
    """One row a station, from the first of the trusted rows that names it."""
    trusted = trusted & ~rows.misshapen & (rows.stations.codes >= 0)
    first = pd.Series(rows.stations.codes)[trusted].drop_duplicates().index.to_numpy()
    if layout.lists_stations and len(first) < trusted.sum() / 2:
        raise FileRejectedError("it repeats its stations like a table of results, but no column is known as the date")
    stations = pd.DataFrame({"station_id": rows.stations.take(first).astype("str")})
    for role in ("name", "river"):
        cells = rows.cells(layout.roles.get(role))
        stations[role] = pd.Series([(cells and cells.text(row)) or None for row in first], dtype="str")
    for role, limit in (("river_km", np.inf), ("latitude", 90), ("longitude", 180)):
        numbers = plain_numbers(rows, layout, role)[first]
        stations[role] = np.where(np.abs(numbers) <= limit, numbers, np.nan)
    unplaced = (stations["latitude"] == 0) & (stations["longitude"] == 0)
    stations.loc[unplaced, ["latitude", "longitude"]] = np.nan
    return stations


def refuse_results(rows: list[list[str]]) -> None:
    """A long table whose other headers are unknown has those of a list of stations."""
    if any(
        any(map(looks_like_date, row)) and any(understand(cell) for cell in row if len(cell) > 2) for row in rows[:50]
    ):
        raise FileRejectedError(
            "its rows have dates and parameters, but no column is known as the date; name it in a source's `columns`"
        )


def refuse_moved(stations: pd.DataFrame, known: pd.DataFrame) -> None:
    """Two networks that both have a station 1 must not be merged."""
    both = stations.merge(known, on="station_id", suffixes=("", "_known"))
    north, east, known_north, known_east = (
        np.radians(both[name].to_numpy(float))
        for name in ("latitude", "longitude", "latitude_known", "longitude_known")
    )
    haversine = np.sin((north - known_north) / 2) ** 2
    haversine += np.cos(north) * np.cos(known_north) * np.sin((east - known_east) / 2) ** 2
    distance = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))
    for row in np.flatnonzero(distance > SAME_PLACE_KM)[:1]:
        raise FileRejectedError(
            f"it puts station {both['station_id'][row]!r} {distance[row]:,.0f} km from where it is known to be. "
            "If this is another network, give its source a `station_prefix`; if the earlier file was wrong, withdraw it"
        )
