"""A batch of files into the store, as one commit. It is free of Prefect, so `check` and the studies use it too."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from riverwq.intake.answers import PRESET
from riverwq.intake.files import ReadFile, read_delivery
from riverwq.intake.mislabelled import hold_mislabelled
from riverwq.intake.places import refuse_moved, refuse_tangled_ids
from riverwq.intake.rules import reader_hash, rules_hash, still_present, with_settled
from riverwq.intake.waiting import cause_of
from riverwq.reading.applying.stations import Station
from riverwq.reading.cells.containers import refuse_too_large
from riverwq.reading.plan import Settled
from riverwq.reading.readings import HELD, Readings
from schemas.errors import FileRejectedError, RiverwqError, StoreError, is_interruption
from schemas.records import Arrival, Delivery, utc_now
from schemas.settings import Settings
from warehouse.changes import commit_deliveries, decision_rows, known_deliveries, next_step, stored_readings
from warehouse.history import History
from warehouse.store import Rows, Store
from warehouse.workspace import Workspace

_ROWS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Stored:
    delivery: Delivery
    read: ReadFile | None  # None for a file that was not read
    rejection: FileRejectedError | None = None


@contextmanager
def scratch_history() -> Iterator[History]:
    """An empty store that is thrown away, in which files join and correct each other exactly as in a workspace."""
    with tempfile.TemporaryDirectory() as folder, History(Store(Workspace(folder))) as history:
        yield history


def store_deliveries(
    history: History,
    arrivals: Sequence[Arrival],
    settings: Settings,
    month: date,
    as_reported: bool = False,
    earlier: History | None = None,
) -> list[Stored]:
    """The files are all new, or all known. `as_reported` keeps impossible values, to repeat a paper that kept them.

    Layouts, stations and held readings are looked up in `earlier`, if that is another store than this one.
    """
    rows = _delivery_rows(history, arrivals, settings, month)
    stored = list(_read_each(history.store, earlier or history, arrivals, rows, settings))
    files = [one.read for one in stored if one.read]
    tables, counted = _tables(files, settings, as_reported) if files else ({}, {})
    stored = [replace(one, delivery=counted.get(one.delivery.arrival, one.delivery)) for one in stored]
    commit_deliveries(history, [one.delivery for one in stored], tables)
    return stored


def _delivery_rows(history: History, arrivals: Sequence[Arrival], settings: Settings, month: date) -> list[Delivery]:
    """A file that is read again keeps its first arrival number, and so undoes no later correction."""
    known, step = {one.delivery_id: one for one in known_deliveries(history)}, next_step(history)
    hashes = {source: rules_hash(settings, source) for source in {arrival.source for arrival in arrivals}}
    rows = []
    for place, arrival in enumerate(arrivals):
        before = known.get(arrival.delivery_id) or known.get(arrival.place_id or "")
        new = Delivery(
            arrival.delivery_id,
            step + place,
            step + place,
            arrival.name,
            utc_now(),
            month,
            window_start=arrival.window_start,
        )
        row = (
            replace(before, step=step, delivery_id=arrival.delivery_id, cause=cause_of(arrival, before))
            if before
            else new
        )
        rows.append(
            replace(row, named_source=arrival.source, reader_hash=reader_hash(), rules_hash=hashes[arrival.source])
        )
    return rows


def _read_each(
    store: Store, earlier: History, arrivals: Sequence[Arrival], rows: list[Delivery], settings: Settings
) -> Iterator[Stored]:
    earlier.add_up_deliveries()
    own = {row.arrival for row in rows} if earlier.store is store else set()
    last = max(own, default=np.inf) if any(row.step != row.arrival for row in rows) else np.inf
    settled: dict[str | None, dict[str, Settled]] = {}
    for one in known_deliveries(earlier):
        if one.status == "accepted" and one.arrival not in own and one.arrival < last and one.settled:
            settled[one.named_source] = with_settled(settled.get(one.named_source, {}), one.settled)
    places: dict[str, Station] = {}
    for facts in earlier.records(_Place, "places"):
        if facts.arrival not in own:
            _remember(
                places,
                [
                    Station(
                        facts.station_id,
                        latitude=facts.latitude,
                        longitude=facts.longitude,
                        former_ids=facts.former_ids,
                    )
                ],
            )

    for arrival, row in zip(arrivals, rows, strict=True):
        if arrival.fault:
            yield Stored(replace(row, status="waiting"), None)
            continue
        try:
            read = read_delivery(
                _archived(store, arrival),
                row,
                settings,
                settled.get(arrival.source, {}),
                partial(stored_readings, earlier),
            )
            refuse_moved(read.contents.stations, places)
            refuse_tangled_ids(read.contents.stations, places)
        except Exception as error:
            yield _rejected(row, error, settings)
        else:
            settled[arrival.source] = with_settled(settled.get(arrival.source, {}), read.delivery.settled)
            _remember(places, read.contents.stations)
            read = replace(read, delivery=replace(read.delivery, values_commit=store.next_number))
            yield Stored(read.delivery, read)


@dataclass(frozen=True)
class _Place:
    station_id: str
    arrival: int
    latitude: float | None
    longitude: float | None
    former_ids: str | None


def _remember(places: dict[str, Station], stations: list[Station]) -> None:
    for station in stations:
        places[station.station_id] = station.completed_by(places.get(station.station_id, station))


def _archived(store: Store, arrival: Arrival) -> bytes:
    is_in_archive = arrival.path == store.raw(arrival.delivery_id)
    if is_in_archive and store.damaged_archives([arrival.delivery_id]):
        raise FileRejectedError("its copy in store/raw is damaged or missing; deliver the file again, or restore it")
    refuse_too_large(arrival.path.stat().st_size)
    content = arrival.path.read_bytes()
    if store.archive(content).name != arrival.delivery_id:
        raise StoreError(f"{arrival.path} changed while it was being read. The next run reads it.")
    return content


def _rejected(row: Delivery, error: Exception, settings: Settings) -> Stored:
    """Whatever is wrong with one file, the files after it are read. A full disk is not the file's fault."""
    is_the_runs = isinstance(error, OSError | RiverwqError) and not isinstance(error, FileRejectedError)
    if is_the_runs or is_interruption(error):
        raise error
    if not isinstance(error, FileRejectedError):
        logging.getLogger("prefect.riverwq").exception("Reading %s failed", row.source_file)
        error = FileRejectedError(
            f"riverwq failed on it ({type(error).__name__}: {error}), which is a fault in riverwq"
        )
    if row.status != "accepted":
        return Stored(
            replace(row, status="rejected", message=str(error), source=row.source or row.named_source), None, error
        )
    # A mistake in the settings must not take stored values away.
    error = FileRejectedError(f"its earlier reading stands, but under the present rules {error}", error.suggestions)
    return Stored(
        replace(row, message=str(error), settings_blocks=still_present(row.settings_blocks, settings)), None, error
    )


def _tables(
    files: list[ReadFile], settings: Settings, as_reported: bool
) -> tuple[dict[str, Rows], dict[int, Delivery]]:
    """The commit's tables, and each file's row with its counts."""
    # Great Expectations takes seconds to import, and many runs read nothing.
    from riverwq.intake.own_validation import validate_own
    from riverwq.intake.validation import validate

    readings = Readings.joined([file.contents.readings for file in files if len(file.contents.readings)])
    parameters = {file.delivery.arrival: file.parameters for file in files}
    every = {code: one for own in parameters.values() for code, one in own.items()}
    validations = validate(readings, every, datetime.now(), check_values=not as_reported)
    if not as_reported:
        hold_mislabelled(readings)
        for delivery in (file.delivery for file in files if file.delivery.source != PRESET):
            validations += validate_own(readings, delivery.arrival, settings.validations_of(delivery.named_source))

    arrivals, size = readings.numbers["arrival"], max(parameters) + 1
    read, held, closed = (
        np.bincount(arrivals[rows], minlength=size).tolist()
        for rows in (slice(None), readings.has_outcome(HELD), ~readings.is_open)
    )
    counted = {
        (at := file.delivery.arrival): replace(
            file.delivery, values_read=read[at], values_quarantined=held[at], values_set_aside=closed[at] - held[at]
        )
        for file in files
    }
    own_parameters = [
        vars(one) | {"parameter": code, "arrival": at}
        for at, own in parameters.items()
        for code, one in own.items()
        if one.is_own or not one.is_catalogued
    ]
    decisions = [
        decision_rows(file.decisions, file.delivery.arrival, is_of_a_delivery=True) for file in files if file.decisions
    ]
    return {
        "readings": (
            readings.to_arrow(start, start + _ROWS_AT_ONCE) for start in range(0, len(readings), _ROWS_AT_ONCE)
        ),
        "parameters": pd.DataFrame(own_parameters),
        "validations": pa.Table.from_pylist([vars(one) for one in validations]),
        "stations": pa.Table.from_pylist(
            [vars(one) | {"arrival": file.delivery.arrival} for file in files for one in file.contents.stations]
        ),
        "decisions": pd.concat(decisions) if decisions else pd.DataFrame(),
    }, counted
