"""One delivery into the store. It is free of Prefect, so that a study reads its files the same way."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from riverwq.reading.containers import refuse_too_large
from riverwq.reading.reader import rules_hash
from riverwq.reading.stations import refuse_moved
from schemas.errors import FileRejectedError, StoreError, UsageError
from schemas.settings import Settings
from warehouse.history import History
from warehouse.inbox import Arrival, identify

Delivery = dict[str, Any]  # a row of `deliveries`
_NO_VALUES = dict.fromkeys(("values_read", "values_accepted", "values_quarantined", "values_set_aside"), 0)


def known_deliveries(history: History) -> dict[str, Delivery]:
    return {row["delivery_id"]: row for row in history.records("deliveries")}


def store_delivery(
    history: History, arrival: Arrival, settings: Settings, month: date, as_reported: bool = False
) -> tuple[Delivery, str | None]:
    """Its row, and why it was rejected if it was. A file that is read again keeps its first arrival number."""
    known = known_deliveries(history)
    first = {
        "arrival": len(known) + 1,
        "source_file": arrival.name,
        "received_at": datetime.now(UTC).replace(tzinfo=None),
        "month": month,
    }
    row = known.get(
        arrival.delivery_id, first | _NO_VALUES | {"delivery_id": arrival.delivery_id, "status": "rejected"}
    )
    row = row | {"named_source": arrival.source, "rules_hash": rules_hash(settings.source(arrival.source))}
    try:
        row, tables = _read(history, arrival, settings, row, as_reported)
        rejection = None
    except FileRejectedError as error:
        # A mistake in the settings must not take stored values away.
        rejection = (
            str(error)
            if row["status"] == "rejected"
            else f"its earlier reading stands, but under the present rules {error}"
        )
        row, tables = row | {"message": rejection, "source": row.get("source", arrival.source)}, {}
    tables = {name: frame.assign(arrival=row["arrival"]) for name, frame in tables.items()}
    history.store.commit("delivery", {"deliveries": pd.DataFrame([row]), **tables})
    return row, rejection


def _read(
    history: History, arrival: Arrival, settings: Settings, row: Delivery, as_reported: bool
) -> tuple[Delivery, dict[str, pd.DataFrame]]:
    from riverwq.intake import take_in  # Great Expectations takes seconds to import, and many runs read nothing

    refuse_too_large(arrival.path.stat().st_size)
    content = arrival.path.read_bytes()
    if history.store.archive(content).name != arrival.delivery_id:
        raise StoreError(
            f"{arrival.path} is not the file that it was: it is being rewritten, or is damaged. Deliver it again."
        )
    intake = take_in(content, settings.source(arrival.source), as_reported)
    reading = intake.reading
    refuse_moved(reading.stations, history.frame("places", arrival=row["arrival"]))
    outcome = {
        "status": "accepted",
        "source": arrival.source or reading.preset or "default",
        "message": "; ".join(reading.notes) or None,
        "not_used": ", ".join(reading.not_used) or None,
        "values_commit": history.store.next_number,
    }
    tables = {
        "measurements": intake.accepted,
        "quarantine": intake.quarantined,
        "validations": intake.validations,
        "set_aside": pd.DataFrame(reading.ledger.aside.items(), columns=["reason", "values_set_aside"]),
        "stations": reading.stations,
    }
    return row | outcome | intake.counts, tables


def find_delivery(history: History, wanted: str) -> Delivery:
    """By its content if `wanted` is a file, and else by its name or the start of its id."""
    known = known_deliveries(history)
    if Path(wanted).is_file() and (row := known.get(identify(Path(wanted)))):
        return row
    matches = [
        row
        for key, row in known.items()
        if row["source_file"] == Path(wanted).name or (len(wanted) >= 8 and key.startswith(wanted))
    ]
    if len(matches) == 1:
        return matches[0]
    choices = "".join(
        f"\n  {row['delivery_id'][:12]}  {row['status']}, received {row['received_at']:%Y-%m-%d %H:%M}"
        for row in matches
    )
    raise UsageError(
        f"Several deliveries are named {wanted}. Give one's id:{choices}" if matches else f"No delivery is {wanted}."
    )
