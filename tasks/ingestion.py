"""Finding, fetching and taking in deliveries, and taking one back."""

import logging
import time
from pathlib import Path
from typing import Any

import pandas as pd
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed, State

from riverwq.reading.containers import is_clutter
from riverwq.reading.reader import rules_hash
from riverwq.report.formats import counted
from riverwq.usgs import fetch_results, usgs_id, window_start
from schemas.errors import PassingFetchError
from schemas.sources import UsgsFetch
from tasks.deliveries import Delivery, known_deliveries, store_delivery
from tasks.run import Run, say, step
from warehouse.inbox import Arrival, find_files

_LONGEST_WAIT = 300  # seconds, whatever a Retry-After header asks for


def ingest_all(run: Run, files: list[str], source: str | None) -> None:
    arrivals = run.attempt(find_deliveries, files, source) or []
    for arrival in [*arrivals, *fetch_all(run)]:
        stored = run.history.store.next_number
        run.attempt(ingest_delivery, arrival)
        if run.history.store.next_number == stored and arrival.delivery_id not in known_deliveries(run.history):
            break  # a later file that was stored first would be undone by this one


@step("find deliveries")
def find_deliveries(run: Run, files: list[str], source: str | None) -> list[Arrival]:
    """Archived files whose rules have changed, and then the new files in their order of arrival."""
    found = find_files(run.workspace, map(Path, files), source, is_clutter)
    run.problems += found.unreadable
    for name in found.unfinished:
        say(f"{name} is still being written, and is left for the next run", logging.WARNING)
    copies: dict[str, list[Arrival]] = {}
    for arrival in found.arrivals:
        copies.setdefault(arrival.delivery_id, []).append(arrival)

    known = known_deliveries(run.history)
    again = [_read_again(run, row, copies.get(delivery_id, [])) for delivery_id, row in known.items()]
    new = [max(same, key=lambda copy: copy.source is not None) for key, same in copies.items() if key not in known]
    return [*filter(None, again), *new]


def _read_again(run: Run, row: Delivery, copies: list[Arrival]) -> Arrival | None:
    sources = [copy.source for copy in sorted(copies, key=lambda copy: not copy.was_named) if copy.source]
    is_told = any(copy.was_named and copy.source for copy in copies)
    source = sources[0] if is_told or (sources and row["named_source"] not in sources) else row["named_source"]
    path = copies[0].path if copies else run.history.store.raw(row["delivery_id"])
    is_unchanged = (source, rules_hash(run.settings.source(source))) == (row["named_source"], row["rules_hash"])
    is_named = any(copy.was_named for copy in copies)
    if is_named and row["status"] == "rejected":
        is_unchanged = False  # whoever names a file expects to hear why it does not load
    if is_named and (is_unchanged or row["status"] == "withdrawn"):
        advice = "; `riverwq withdraw --undo` brings it back" if row["status"] == "withdrawn" else ""
        say(f"{copies[0].name} has arrived before, as {row['source_file']}, and is {row['status']}{advice}")
    # A rejected file is tried again only while it is still delivered: it may have been mended and replaced.
    if is_unchanged or row["status"] == "withdrawn" or (row["status"] == "rejected" and not copies):
        return None
    return Arrival(path, row["delivery_id"], row["source_file"], source)


@step("ingest {arrival.name}")
def ingest_delivery(run: Run, arrival: Arrival) -> State | None:
    row, rejection = store_delivery(run.history, arrival, run.settings, run.month)
    run.record.inputs.append(
        {"file": arrival.name, "sha256": arrival.delivery_id, "status": "rejected" if rejection else "accepted"}
    )
    if rejection:
        return Failed(message=f"{arrival.name} was rejected: {rejection}. `riverwq check` shows how it is read.")
    counts = f"{counted(row['values_accepted'], 'value')} accepted, {row['values_quarantined']:,} held"
    note = f" ({row['message']})" if row["message"] else ""
    say(f"Read {arrival.name}: {counts if row['values_read'] else 'no results'}{note}")
    return None


def fetch_all(run: Run) -> list[Arrival]:
    """A source that is down fails by itself, and is asked no further in this run."""
    arrivals: list[Arrival] = []
    for name, source in run.settings.sources.items():
        if usgs := source.usgs:
            delays = [usgs.retry_seconds * 3**attempt for attempt in range(usgs.retries)]
            fetch = fetch_station.with_options(retries=usgs.retries, retry_delay_seconds=delays or 0)
            for station in usgs.stations:
                arrivals += run.attempt(fetch, name, usgs_id(station), usgs) or []
                if isinstance(run.last_error, PassingFetchError):
                    break
    return arrivals


def _can_pass_later(_task: Any, _task_run: Any, state: State) -> bool:
    return isinstance(state.data, PassingFetchError)


@task(task_run_name="fetch {station}", cache_policy=NO_CACHE, persist_result=False, retry_condition_fn=_can_pass_later)
def fetch_station(run: Run, source: str, station: str, usgs: UsgsFetch) -> list[Arrival]:
    known, name = known_deliveries(run.history), f"{station}.csv"
    months = [
        row["month"]
        for row in known.values()
        if (row["source_file"], row["source"], row["status"]) == (name, source, "accepted")
    ]
    start = window_start(usgs, max(months, default=None), run.month)
    try:
        content = fetch_results(station, start, usgs.base_url)
    except PassingFetchError as error:
        time.sleep(min(error.retry_after or 0, _LONGEST_WAIT))
        raise
    path = run.history.store.archive(content) if content else None
    if path is None or path.name in known:
        say(f"USGS has nothing new for {station} since {start}")
        return []
    return [Arrival(path, path.name, name, source)]


@step("withdraw {delivery[source_file]}")
def set_withdrawn(run: Run, delivery: Delivery, is_withdrawn: bool) -> None:
    restored = "rejected" if delivery["values_commit"] is None else "accepted"
    run.history.store.commit(
        "withdrawal", {"deliveries": pd.DataFrame([delivery | {"status": "withdrawn" if is_withdrawn else restored}])}
    )
    say(f"{delivery['source_file']} is {'withdrawn' if is_withdrawn else 'back'}")
