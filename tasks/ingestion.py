"""Finding deliveries and taking them in."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from prefect.states import Failed, State

from riverwq.intake.waiting import batches, what_to_read
from riverwq.reading.cells.containers import is_clutter
from riverwq.report.formats import counted
from schemas.records import Arrival
from tasks.deliveries import Stored, store_deliveries
from tasks.run import Run, attempt, say, step
from warehouse.changes import known_deliveries
from warehouse.inbox import find_files, identify
from warehouse.store import Store

_MOST_TOLD = 20  # files of one batch, in the log
_LONGEST_NOTE = 600  # characters


@dataclass(frozen=True)
class Batch:
    arrivals: tuple[Arrival, ...]

    def __str__(self) -> str:
        return self.arrivals[0].name + (f" and {len(self.arrivals) - 1:,} more" if len(self.arrivals) > 1 else "")


@dataclass(frozen=True)
class Waiting:
    batches: tuple[Batch, ...] = ()
    problems: tuple[str, ...] = ()


@step("find deliveries")
def find_deliveries(run: Run, files: list[str], source: str | None) -> Waiting:
    """Archived files whose rules have changed, and then the new files in their order of arrival."""
    with run.history() as history:
        store, known = history.store, known_deliveries(history)
    found = find_files(run.workspace, map(Path, files), source, is_clutter, {one.delivery_id for one in known})
    for name in found.unfinished:
        say(f"{name} is still being written, and is left for the next run", logging.WARNING)
    problems = [
        *found.problems,
        *(f"{one.name} could not be opened: {one.fault}" for one in found.arrivals if one.fault),
    ]
    archived = {one.delivery_id: one.source_file for one in known if one.values_commit is not None}
    problems += [
        f"The archived copy of {archived[name]}, {store.raw(name)}, is damaged or missing. Its values stand, but it "
        "cannot be read again. Restore it from a backup, or put the file in the inbox once more."
        for name in store.damaged_archives(archived)
        if not _mend_archive(store, name, found.arrivals)
    ]
    again, new, remarks = what_to_read(found.arrivals, known, run.settings, store.raw)
    for remark in remarks:
        say(remark)
    waiting = [*batches(again, _size_of, is_together=True), *batches(new, _size_of)]
    return Waiting(tuple(map(Batch, waiting)), tuple(problems))


def _mend_archive(store: Store, delivery_id: str, arrivals: Iterable[Arrival]) -> bool:
    for arrival in (one for one in arrivals if one.delivery_id == delivery_id):
        say(f"The archived copy of {arrival.name} was damaged, and is restored from the file", logging.WARNING)
        return identify(store.archive(arrival.path.read_bytes())) == delivery_id
    return False


def _size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def ingest_all(run: Run, waiting: Sequence[Batch], after: Sequence[State]) -> list[State]:
    states: list[State] = []
    for batch in waiting:
        commits = Store(run.workspace).next_number
        states.append(attempt(ingest, run, batch, after=states[-1:] or after))
        if Store(run.workspace).next_number == commits:
            break  # a later file that was stored first would be undone by this one
    return states


@step("ingest {batch}")
def ingest(run: Run, batch: Batch) -> State | None:
    with run.history() as history:
        stored = store_deliveries(history, batch.arrivals, run.settings, run.month)
    read = [one for one in stored if one.read]
    for one in read[:_MOST_TOLD]:
        say(_what_was_read(one))
    if len(read) > _MOST_TOLD:
        say(f"Read {counted(len(read) - _MOST_TOLD, 'more file')}")
    rejections = [
        f"{one.delivery.source_file} was rejected: {one.rejection}. `riverwq check` shows how it is read."
        for one in stored
        if one.rejection
    ]
    return Failed(message="\n".join(rejections)) if rejections else None


def _what_was_read(stored: Stored) -> str:
    assert stored.read
    delivery, parts = stored.delivery, []
    if delivery.values_read:
        parts.append(f"{counted(delivery.values_read, 'result')}, {delivery.values_quarantined:,} held")
    if stored.read.decisions:
        parts.append(counted(len(stored.read.decisions), "decision"))
    contents = ", ".join(parts) or counted(len(stored.read.contents.stations), "station")
    again = " again" if delivery.step != delivery.arrival else ""
    note = f" ({delivery.message[:_LONGEST_NOTE]})" if delivery.message else ""
    return f"Read {delivery.source_file}{again}: {contents}{note}"
