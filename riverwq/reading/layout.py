"""What each column of a sheet holds."""

from dataclasses import dataclass, field

from riverwq.reading.names import Meaning
from riverwq.reading.words import key
from schemas.sources import Source

_STATION_FACTS = ("name", "river", "river_km", "latitude", "longitude")


@dataclass
class Results:
    """A column of results: of one parameter, or in a long table of whichever each row names."""

    position: int
    meaning: Meaning | None
    companions: dict[str, list[int]] = field(default_factory=dict)
    unit: str = ""  # from a row under the header
    detection_limit: str = ""


@dataclass
class Layout:
    header: list[str]
    first_row: int  # of the body, counted from 0
    source: Source
    preset: str | None
    roles: dict[str, list[int]]
    results: list[Results]
    notes: list[str] = field(default_factory=list)

    @property
    def lists_stations(self) -> bool:
        facts = any(role in self.roles for role in _STATION_FACTS)
        return "station" in self.roles and facts and not (self.has_dates or self.results or "value" in self.roles)

    @property
    def has_dates(self) -> bool:
        return "date" in self.roles or {"year", "month"} <= set(self.roles)

    @property
    def lacks(self) -> list[str]:
        """What keeps this from being a table of results."""
        needs = {
            "the station": "station" in self.roles or self.source.station,
            "the date": self.has_dates,
            "any parameter": self.results,
        }
        return [] if self.lists_stations else [need for need, is_met in needs.items() if not is_met]

    def positions_of(self, header: str) -> list[int]:
        """The columns that a source's key names, by header or else by position from 1."""
        named = [position for position, text in enumerate(self.header) if key(text) == key(header)]
        return named or ([int(header) - 1] if header.isdecimal() and 0 < int(header) <= len(self.header) else [])

    def title(self, position: int) -> str:
        return " ".join(self.header[position].split()) or f"column {position + 1}"
