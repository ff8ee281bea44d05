"""Fetching one station's samples or daily values from USGS, through USGS's own client."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from itertools import count
from typing import Any

import pandas as pd

from schemas.errors import FetchError, PassingFetchError
from schemas.records import Delivery
from schemas.sources import UsgsFetch, presets

_LAST_FILLED_COLUMNS = ["ProviderName", "Result_CharacteristicGroup", "Org_Type", "LastChangeDate"]
_DAILY_COLUMNS = [
    *presets()["usgs_daily_api"].signature,
    "unit_of_measure",
    "approval_status",
    "qualifier",
    "time_series_id",
]
_ORDER = [
    "Activity_StartDate", "Activity_StartTime", "Result_MeasureIdentifier", "USGSpcode",  # of samples
    "time", "parameter_code", "statistic_id", "time_series_id",  # of daily values
]  # fmt: skip


def usgs_id(station: str) -> str:
    return station if "-" in station else f"USGS-{station}"


def file_name(station: str, service: str) -> str:
    return f"{station}.csv" if service == "samples" else f"{station} {service}.csv"


def window_start(settings: UsgsFetch, last_fetched: date | None, month: date) -> date:
    """The API has no changed-since filter, so corrections are caught by fetching a trailing window again."""
    if last_fetched is None:
        return settings.since
    start = pd.Timestamp(min(last_fetched, month)) - pd.DateOffset(months=settings.trailing_months)
    return max(start.date(), settings.since)


def pieces(start: date, month: date, years: int) -> Iterator[tuple[date, date | None]]:
    """A long period in parts, since one request for it all may time out. The last part has no end."""
    while (following := date(start.year + years, 1, 1)) <= month.replace(year=month.year - 1):
        yield start, following - timedelta(days=1)
        start = following
    yield start, None


def fetch_piece(station: str, service: str, start: date, end: date | None, base_url: str | None) -> pd.DataFrame:
    """The client sends the key in API_USGS_PAT, if that is set, and only to USGS itself."""
    client = _client()
    fetch: Callable[[Any, str, str, str | None], pd.DataFrame] = _samples if service == "samples" else _daily_values
    server = client.waterdata.WaterdataConfiguration(retries=0, **({"base_url": base_url} if base_url else {}))
    try:
        with client.configure(server):
            return fetch(client.waterdata, station, start.isoformat(), end.isoformat() if end else None)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except client.exceptions.DataRetrievalError as error:
        if error.retryable:
            raise PassingFetchError(f"USGS did not answer for {station}: {error}", error.retry_after) from None
        raise FetchError(f"USGS refused the request for {station}: {error}") from None
    except ValueError, KeyError, RuntimeError:
        raise PassingFetchError(f"USGS's reply for {station} is cut off, or is not a table") from None


def as_delivery(fetched: list[pd.DataFrame]) -> bytes | None:
    """In one order, so that the same results are the same delivery. None where there are no results."""
    if not (frames := [frame for frame in fetched if len(frame)]):
        return None
    results = pd.concat(frames).drop_duplicates()
    return results.sort_values(list(results.filter(_ORDER))).to_csv(index=False, lineterminator="\n").encode()


def new_reply(content: bytes, earlier: Sequence[Delivery]) -> bytes | None:
    """The bytes to deliver, or None where the reply is no news. `earlier` are the station's own deliveries.

    A delivery is known by its bytes. So where USGS goes back to an earlier reply, a comment line makes it a new one.
    """
    by_id = {one.delivery_id: one for one in earlier}
    accepted = [one for one in earlier if one.status == "accepted"]
    for repeat in count():
        marked = f"# the same reply as before, number {repeat + 1}\n".encode() + content if repeat else content
        if (same := by_id.get(hashlib.sha256(marked).hexdigest())) is None:
            return marked
        if same.status != "accepted" or same == accepted[-1]:
            break
    return None


def _samples(waterdata: Any, station: str, start: str, end: str | None) -> pd.DataFrame:
    results, _ = waterdata.get_samples(
        monitoring_location_id=station, activity_start_date_lower=start, activity_start_date_upper=end
    )
    if not {*presets()["wqx3"].signature, *_LAST_FILLED_COLUMNS} <= set(results):
        raise PassingFetchError(f"USGS's reply for {station} is not a table of results")
    # The client pads a row that stops short, so a reply that was cut off shows only by its empty end.
    if results[_LAST_FILLED_COLUMNS].isna().all(axis=1).any():
        raise PassingFetchError(f"USGS's reply for {station} is cut off")
    return results.loc[:, ~results.columns.str.endswith("DateTime")]  # the client adds these, in UTC


def _daily_values(waterdata: Any, station: str, start: str, end: str | None) -> pd.DataFrame:
    values, _ = waterdata.get_daily(monitoring_location_id=station, time=[start, end], skip_geometry=True)
    values = values.reindex(columns=_DAILY_COLUMNS)
    return values.assign(
        qualifier=[", ".join(marks) if isinstance(marks, list) else marks for marks in values["qualifier"]]
    )


def _client() -> Any:
    logging.getLogger("dataretrieval").setLevel(logging.ERROR)  # it warns of map libraries that are not needed here
    try:
        import dataretrieval.exceptions
        import dataretrieval.waterdata
    except ImportError:
        raise FetchError("Fetching from USGS needs the `usgs` extra: install riverwq with [usgs]") from None
    return dataretrieval
