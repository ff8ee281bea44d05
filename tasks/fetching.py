"""Fetching deliveries from USGS. Each station succeeds or fails by itself."""

import logging
import time
from datetime import date

import pandas as pd
from prefect.states import State

from riverwq.intake.usgs import as_delivery, fetch_piece, file_name, pieces, usgs_id, window_start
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
    states: list[State] = []
    for name, usgs in ((name, source.usgs) for name, source in run.settings.sources.items() if source.usgs):
        failures = 0
        for station, service in ((usgs_id(station), service) for station in usgs.stations for service in usgs.services):
            retries = usgs.retries if failures < _FAILURES_OF_AN_OUTAGE else 0
            states.append(
                attempt(fetch_station, run, name, station, service, usgs.model_copy(update={"retries": retries}))
            )
            failures = 0 if states[-1].is_completed() else failures + 1
    return states


def fetched_batches(states: list[State]) -> list[Batch]:
    arrivals: list[Arrival] = [arrival for state in states if (arrival := value_of(state, None))]
    return list(map(Batch, batches(arrivals, lambda path: path.stat().st_size)))


@step("fetch {service} of {station}")
def fetch_station(run: Run, source: str, station: str, service: str, usgs: UsgsFetch) -> Arrival | None:
    name = file_name(station, service)
    with run.history() as history:
        store, known = history.store, known_deliveries(history)
    earlier = [one for one in known if (one.source_file, one.named_source) == (name, source)]
    accepted = [one for one in earlier if one.status == "accepted"]
    # A fetch of release 1.0.0 has no window: it asked for 19 parameters only, so the whole record is fetched again.
    start = window_start(usgs, max((one.month for one in accepted if one.window_start), default=None), run.month)
    content = as_delivery(
        [_with_retries(station, service, *piece, usgs) for piece in pieces(start, run.month, usgs.years_at_once)]
    )
    if content is None and not earlier:
        raise FetchError(
            f"USGS has no {service} at all for {station} since {start}. Check its id in [sources.{source}.usgs]."
        )
    path = store.archive(content) if content else None
    same = next((one for one in known if path and one.delivery_id == path.name), None)
    if content and same and same.status == "accepted" and accepted and same != accepted[-1]:
        # USGS has gone back to an earlier reply. Its bytes must differ, since a delivery is known by them.
        path, same = store.archive(f"# fetched again after delivery {accepted[-1].arrival}\n".encode() + content), None
    if path is None or same:
        say(f"USGS has nothing new for {station} since {start}")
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
