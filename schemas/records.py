"""The rows of the store that the code handles one at a time."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal, get_args

Cause = Literal["delivery", "re-reading", "upgrade", "withdrawal", "decision"]
DecisionWord = Literal["accept", "reject", "dismiss", "undo"]
DECISIONS: tuple[DecisionWord, ...] = get_args(DecisionWord)
# A reading's place in its file is one number: its sheet, its row and its column.
SHEET_SHIFT, ROW_SHIFT = 48, 16


@dataclass(frozen=True)
class Arrival:
    """A file that waits to be read, wherever it lies."""

    path: Path
    delivery_id: str
    name: str
    source: str | None
    was_named: bool = False  # on the command line
    place_id: str | None = None  # of its path and its time of change, which is all that an unreadable file has
    fault: str | None = None  # why it cannot be opened
    window_start: date | None = None  # a fetch holds all results from this day on


@dataclass(frozen=True)
class Delivery:
    """A row of the stored `deliveries`. schemas/columns.toml says what each field means."""

    delivery_id: str
    arrival: int
    step: int
    source_file: str
    received_at: datetime
    month: date
    cause: Cause = "delivery"
    status: Literal["accepted", "rejected", "withdrawn", "waiting"] = "rejected"
    source: str | None = None
    named_source: str | None = None
    message: str | None = None
    not_used: str | None = None
    read_as: str | None = None
    values_read: int = 0
    values_quarantined: int = 0
    values_set_aside: int = 0
    values_commit: int | None = None
    reader_hash: str | None = None
    rules_hash: str | None = None
    settings_blocks: str | None = None
    settled: str | None = None
    window_start: date | None = None
    is_from_format_1: bool = False


@dataclass(frozen=True)
class Decision:
    reading_id: str
    decision: DecisionWord
    reason: str
    decided_by: str
    decided_at: datetime


@dataclass(frozen=True)
class StoredReading:
    """What a decision or a corrected value needs to know of the reading that it answers."""

    reading_id: str
    source_file: str
    station_id: str | None
    sampled_at: datetime | None
    parameter: str
    unit: str | None
    value: float | None
    censoring: str | None
    rule: str | None
    preference: int
    depth_m: float | None
    is_series: bool
    zone: str | None
    fraction: str | None
    method: str | None
    medium: str | None
    sample_type: str | None
    statistic: str | None
    outcome: str | None = None  # where the standing rules have been applied
    decision: str | None = None


@dataclass(frozen=True)
class TrainingRecord:
    """A row of the stored `trainings`."""

    training_id: int
    target: str
    status: str
    reason: str
    month: date
    samples: int
    settings_hash: str
    definition: str
    libraries: str
    message: str | None = None
    commit: int = 0


@dataclass(frozen=True)
class Promotion:
    """A row of the stored `models`."""

    target: str
    promotion: int
    training_id: int
    model: str
    reason: str
    is_pinned: bool
    month: date
    parameters: str
    n_inputs: int | None
    inputs: str
    data_cutoff: datetime
    validation_mae: float
    settings_hash: str
    definition: str
    libraries: str
    model_file: str
    commit: int = 0


@dataclass(frozen=True)
class DailyFit:
    """A row of the stored `daily_fits`. The estimates of its commit take the place of the series' from `since` on."""

    station_id: str
    parameter: str
    gauge: str | None
    inputs_fingerprint: str
    since: date
    message: str | None = None
    model: str | None = None
    training_id: int | None = None
    samples: int = 0
    last_sample: datetime | None = None
    samples_at_start: int = 0
    open_from: date | None = None
    past_fingerprint: str | None = None
    state: str | None = None


@dataclass(frozen=True)
class LoadFit:
    """A row of the stored `load_fits`. The loads of its commit take the place of all the series' earlier ones."""

    station_id: str
    parameter: str
    inputs_fingerprint: str
    message: str | None = None
    first_year: int | None = None
    last_year: int | None = None
    flux_bias: float | None = None
    concentration_change: float | None = None
    concentration_lower_90: float | None = None
    concentration_upper_90: float | None = None
    concentration_chance_of_rise: float | None = None
    load_change: float | None = None
    load_lower_90: float | None = None
    load_upper_90: float | None = None
    load_chance_of_rise: float | None = None


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


@dataclass(frozen=True)
class RunRecord:
    """A file of store/runs."""

    run_id: int
    command: str
    month: str
    settings: str
    libraries: str
    flow_run_id: str | None
    status: str = "running"
    message: str | None = None
    started_at: str = field(default_factory=lambda: utc_now().isoformat())
    finished_at: str | None = None
    inputs: list[dict[str, str]] = field(default_factory=list)
    last_commit: int = 0
    # What it published as news, so that the next run tells only what is new. None if it did not publish.
    announced: dict[str, str] | None = None  # the status of each delivery by its id, and the cause of each other change
    silent_stations: list[str] = field(default_factory=list)
    unsent: list[str] = field(default_factory=list)  # the lines of a notice that could not be sent


def place_of(reading_id: str) -> tuple[int, int] | None:
    """The arrival and the cell in an id such as d12s2r345c7: delivery 12, sheet 2, row 345, column 7."""
    found = re.fullmatch(r"d(\d{1,9})(?:s([1-9]\d{0,3}))?r(\d{1,9})(?:c(\d{1,5}))?", reading_id)
    if not found:
        return None
    return int(found[1]), (int(found[2] or 1) - 1) << SHEET_SHIFT | int(found[3]) << ROW_SHIFT | int(found[4] or 0)
