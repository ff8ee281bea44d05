"""Fetching deliveries from USGS. Each station succeeds or fails by itself."""

import logging
import time
from datetime import date
from itertools import product

import pandas as pd
from prefect.states import State

from riverwq.intake.usgs import as_delivery, fetch_piece, file_name, new_reply, pieces, usgs_id, window_start
from riverwq.intake.waiting import batches
from schemas.errors import FetchError, PassingFetchError
from schemas.records import Arrival
from schemas.sources import UsgsFetch
from tasks.ingestion import Batch
from tasks.run import Run, attempt, say, step, value_of
from warehouse.changes import known_deliveries

_LONGEST_WAIT = 300  # seconds, whatever a Retry-After header asks for
_FAILURES_OF_AN_OUTAGE = 3  # after this many stations in a row, the others are asked once each


def fetch_all(run: Run) -> list[State]:
    """One task for each station and service."""
    sources = {name: source.usgs for name, source in run.settings.sources.items() if source.usgs}
    states: list[State] = []
    for name, usgs in sources.items():
        failures, without_retries = 0, usgs.model_copy(update={"retries": 0})
        for station, service in product(map(usgs_id, usgs.stations), usgs.services):
            asking = usgs if failures < _FAILURES_OF_AN_OUTAGE else without_retries
            states.append(attempt(fetch_station, run, name, station, service, asking))
            failures = 0 if states[-1].is_completed() else failures + 1
    return states


def fetched_batches(states: list[State]) -> list[Batch]:
    replies: list[Arrival | None] = [value_of(state, None) for state in states]
    arrivals = [arrival for arrival in replies if arrival]
    return list(map(Batch, batches(arrivals, lambda path: path.stat().st_size)))


@step("fetch {service} of {station}")
def fetch_station(run: Run, source: str, station: str, service: str, usgs: UsgsFetch) -> Arrival | None:
    name = file_name(station, service)
    with run.history() as history:
        store, known = history.store, known_deliveries(history)
    earlier = [one for one in known if (one.source_file, one.named_source) == (name, source)]
    accepted = [one for one in earlier if one.status == "accepted"]
    # A fetch of release 1.0.0 has no window: it asked for 19 parameters only, so the whole record is fetched again.
    last_fetched = max((one.month for one in accepted if one.window_start), default=None)
    start = window_start(usgs, last_fetched, run.month)
    periods = pieces(start, run.month, usgs.years_at_once)
    content = as_delivery([_with_retries(station, service, first, last, usgs) for first, last in periods])
    if content is None and not earlier:
        what = "samples" if service == "samples" else "daily values"
        raise FetchError(f"USGS has no {what} for {station} since {start}. Check its id in [sources.{source}.usgs].")
    # An empty reply takes nothing out: it is more likely a fault at USGS than a station's whole record withdrawn.
    if content is None or (content := new_reply(content, earlier)) is None:
        say(f"USGS has nothing new for {station} since {start}")
        return None
    path = store.archive(content)
    if any(one.delivery_id == path.name for one in known):  # as another source's, or as a file in the inbox
        return None
    return Arrival(path, path.name, name, source, window_start=start)


def _with_retries(station: str, service: str, start: date, end: date | None, usgs: UsgsFetch) -> pd.DataFrame:
    for tried in range(usgs.retries):
        try:
            return fetch_piece(station, service, start, end, usgs.base_url)
        except PassingFetchError as error:
            say(f"{error}; trying again", logging.WARNING)
            time.sleep(min(max(error.retry_after or 0, usgs.retry_seconds * 3**tried), _LONGEST_WAIT))
    return fetch_piece(station, service, start, end, usgs.base_url)
