"""A plan: all that detection has decided about one table, and why. Applying it guesses nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from riverwq.reading.readings import Verdict
from riverwq.reading.spelling.conversions import Conversion
from riverwq.reading.table import Roles
from schemas.errors import Suggestion
from schemas.parameters import Catalogue
from schemas.sources import Source

DEEPER = 10  # added to a preference, so that any result from the surface comes first
FLAGS = ("estimated", "contaminated", "qualified")  # the remarks that let a value stand


@dataclass(frozen=True)
class Settled:
    """What a source's earlier files with the same header have shown."""

    roles: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # those that only the contents gave
    date_orders: Mapping[str, str] = field(default_factory=dict)  # by separator
    decimal: str | None = None
    series: tuple[str, ...] = ()  # the stations whose records are series


@dataclass(frozen=True)
class Context:
    """All that decides how a file is read, beside its own bytes."""

    source: Source
    catalogue: Catalogue
    settled: Mapping[str, Settled] = field(default_factory=dict)  # by the fingerprint of a header
    # Release 1.0.0 stored this file. Values that it accepted on an assumption stay accepted, with a warning.
    is_from_format_1: bool = False


@dataclass(frozen=True)
class Doubt:
    """Something that a person should look at, with the lines that would settle it."""

    message: str
    suggestions: tuple[Suggestion, ...] = ()


@dataclass(frozen=True)
class Effect:
    """What one text of a column does to the results that it stands beside."""

    verdict: Verdict | None = None
    censoring: str = ""
    flags: tuple[str, ...] = ()
    demotion: int = 0  # added to the preference
    is_no_result: bool = False  # an empty cell beside it is not a reading


@dataclass(frozen=True)
class Label:
    """One way in which a table names results, and what it stands for."""

    raw_name: str
    raw_unit: str
    conversion: Conversion
    count: int
    fraction: str = ""
    statistic: str = ""
    limit_scale: float = 1.0  # from the detection limit's unit to the stored one
    is_unit_assumed: bool = False  # neither the file nor the source gives one
    is_series: bool = False
    verdict: Verdict | None = None

    @property
    def is_an_amount(self) -> bool:
        """A concentration cannot be negative, where a temperature can."""
        possible = self.conversion.parameter.possible
        return possible is not None and possible[0] == 0


@dataclass(frozen=True)
class Results:
    """A column of results: of one parameter, or in a long table of whichever each row names."""

    position: int
    is_long: bool = False
    beside: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # by role, the columns that belong to it
    unit: str = ""  # from a row above or under the header
    limit: str = ""  # a detection limit from a row under the header
    depth: float | None = None  # in metres, from the header
    is_near_the_bed: bool = False
    label_columns: tuple[int, ...] = ()
    labels: tuple[Label, ...] = ()  # in the order of Table.labels
    decimal: str = "."


@dataclass(frozen=True)
class Plan:
    source: Source  # the source's block over its preset, with the codes for no result that were found
    preset: str | None
    roles: Roles
    evidence: Mapping[int, str]  # why each column has its role
    station: str = ""  # for a table with no column of stations
    duplicates: Mapping[str, str] = field(default_factory=dict)  # the station of each name such as `Mill DUP`
    date_orders: Mapping[str, str] = field(default_factory=dict)
    depth_scale: float = 1.0
    results: tuple[Results, ...] = ()
    effects: Mapping[int, tuple[Effect, ...]] = field(default_factory=dict)  # by position, for each distinct text
    distinguishing: tuple[int, ...] = ()  # columns with no role that may tell a sample's results apart
    unused: tuple[int, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[str, ...] = ()
    settled: Settled = field(default_factory=Settled)

    @property
    def lists_stations(self) -> bool:
        return not self.results
