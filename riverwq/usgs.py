"""Fetching one station's results from the USGS Samples API, through USGS's own client."""

import logging
from datetime import date
from typing import Any

import pandas as pd

from schemas.errors import FetchError, PassingFetchError
from schemas.sources import UsgsFetch, declared, presets

_LAST_FILLED_COLUMNS = ["ProviderName", "Result_CharacteristicGroup", "Org_Type", "LastChangeDate"]


def usgs_id(station: str) -> str:
    return station if "-" in station else f"USGS-{station}"


def window_start(settings: UsgsFetch, last_fetched: date | None, month: date) -> str:
    """The API has no changed-since filter, so corrections are caught by fetching a trailing window again."""
    if last_fetched is None:
        return settings.since
    start = pd.Timestamp(min(last_fetched, month)) - pd.DateOffset(months=settings.trailing_months)
    return max(start.date().isoformat(), settings.since)


def fetch_results(station: str, start: str, base_url: str | None) -> bytes | None:
    """The results as CSV, or None where there are none."""
    client = _client()
    try:
        with client.configure(client.waterdata.WaterdataConfiguration(**({"base_url": base_url} if base_url else {}))):
            results, _ = client.waterdata.get_samples(
                monitoring_location_id=station,
                activity_start_date_lower=start,
                usgs_pcode=list(declared("vocabulary")["usgs"]),
            )
    except pd.errors.EmptyDataError:
        return None
    except pd.errors.ParserError:
        raise PassingFetchError(f"USGS's reply for {station} is cut off, or is not a table") from None
    except client.exceptions.DataRetrievalError as error:
        if error.retryable:
            raise PassingFetchError(f"USGS did not answer for {station}: {error}", error.retry_after) from None
        raise FetchError(f"USGS refused the request for {station}: {error}") from None

    if not {*presets()["wqx3"].signature, *_LAST_FILLED_COLUMNS} <= set(results):
        raise PassingFetchError(f"USGS's reply for {station} is not a table of results")
    # The client pads a row that stops short, so a reply that was cut off shows only by its empty end.
    if results[_LAST_FILLED_COLUMNS].isna().all(axis=1).any():
        raise PassingFetchError(f"USGS's reply for {station} is cut off")
    # Without the times that the client adds in UTC, and in one order: the same results are the same delivery.
    results = results.loc[:, ~results.columns.str.endswith("DateTime")]
    order = ["Activity_StartDate", *results.filter(["Activity_StartTime", "Result_MeasureIdentifier", "USGSpcode"])]
    return results.sort_values(order).to_csv(index=False, lineterminator="\n").encode() if len(results) else None


def _client() -> Any:
    logging.getLogger("dataretrieval").setLevel(logging.ERROR)  # it warns of map libraries that are not needed here
    try:
        import dataretrieval.exceptions
        import dataretrieval.waterdata
    except ImportError:
        raise FetchError("Fetching from USGS needs the `usgs` extra: install riverwq with [usgs]") from None
    return dataretrieval
