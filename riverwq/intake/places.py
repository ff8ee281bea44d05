"""A delivery's stations, against what is known of them."""

import math
from collections.abc import Iterable, Mapping

from riverwq.reading.applying.stations import Station
from schemas.errors import FileRejectedError

SAME_PLACE_KM = 10  # agencies refine coordinates by a few kilometres
EARTH_RADIUS_KM = 6371


def refuse_moved(stations: Iterable[Station], known: Mapping[str, Station]) -> None:
    """Two networks that both have a station 1 must not be merged."""
    for station in stations:
        if (earlier := known.get(station.station_id)) and (distance := _kilometres(station, earlier)) > SAME_PLACE_KM:
            raise FileRejectedError(
                f"it puts station {station.station_id!r} {distance:,.0f} km from where it is known to be. If this is "
                "another network, give its source a `station_prefix`; if the earlier file was wrong, withdraw it"
            )


def refuse_tangled_ids(stations: list[Station], known: Mapping[str, Station]) -> None:
    """A former id belongs to one station, and no station is its own former self."""
    renamed = [station for station in stations if station.former_ids]
    present: dict[str, str] = {}
    for station in ({**known, **{one.station_id: one for one in renamed}}).values() if renamed else ():
        for former in station.former_ids.split(", ") if station.former_ids else ():
            if present.setdefault(former, station.station_id) != station.station_id:
                raise FileRejectedError(
                    f"{former!r} is a former id of both {present[former]!r} and {station.station_id!r}"
                )
    for start in present:
        followed = [start]
        while followed[-1] in present and len(followed) <= len(present):
            followed.append(present[followed[-1]])
        if start in followed[1:]:
            raise FileRejectedError(f"its former ids go round in a circle, from {start!r} back to itself")


def _kilometres(one: Station, other: Station) -> float:
    degrees = (one.latitude, one.longitude, other.latitude, other.longitude)
    if None in degrees:
        return 0
    north, east, other_north, other_east = (math.radians(value or 0) for value in degrees)
    haversine = math.sin((north - other_north) / 2) ** 2
    haversine += math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(math.sqrt(haversine))
