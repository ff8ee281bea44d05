"""What is news: the deliveries and other changes that no earlier run has published."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from schemas.records import Delivery, Promotion, RunRecord


@dataclass(frozen=True)
class Event:
    key: str
    number: int
    status: str


def events(deliveries: Iterable[Delivery], other_changes: pd.DataFrame) -> list[Event]:
    found = [Event(one.delivery_id, one.arrival, one.status) for one in deliveries if one.status != "waiting"]
    # A step is one event, though the files that it read again may have different causes.
    causes: dict[int, set[str]] = {}
    for step, cause in zip(other_changes["step"], other_changes["cause"], strict=True):
        causes.setdefault(step, set()).add(cause)
    return found + [Event(f"step {step}", step, ", ".join(sorted(own))) for step, own in causes.items()]


def published(records: Iterable[RunRecord]) -> list[RunRecord]:
    return [record for record in records if record.announced is not None]


def fresh_events(known: Iterable[Event], earlier: Sequence[RunRecord]) -> dict[str, str]:
    told = {key: status for record in earlier for key, status in (record.announced or {}).items()}
    return {event.key: event.status for event in known if event.status != told.get(event.key)}


def news_of(known: Iterable[Event], earlier: Sequence[RunRecord], month: str, fresh: dict[str, str]) -> pd.DataFrame:
    """The report is of all that its month has brought, over all of its runs."""
    shown = {*fresh, *(key for record in earlier if record.month == month for key in record.announced or {})}
    rows = [(event.number, event.key in fresh) for event in known if event.key in shown and event.status != "withdrawn"]
    return pd.DataFrame(rows, columns=["arrival", "is_fresh"]).astype({"arrival": int, "is_fresh": bool})


def new_champions(promotions: Iterable[Promotion], since_commit: int) -> list[str]:
    """The promotions after that commit which changed a target's model."""
    served: dict[str, str] = {}
    lines = []
    for row in promotions:
        if row.commit > since_commit and served.get(row.target) != row.model:
            lines.append(f"{row.target}: {row.model} ({row.reason})")
        served[row.target] = row.model
    return lines
