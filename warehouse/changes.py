"""Committing deliveries, withdrawals and decisions. Each commit holds the restatements that it causes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

import pandas as pd
import pyarrow as pa

from schemas.records import Cause, Decision, Delivery, StoredReading, place_of
from warehouse.history import History
from warehouse.standing import restatements
from warehouse.store import Rows


def known_deliveries(history: History) -> list[Delivery]:
    """The latest row of each, in order of arrival."""
    return history.records(Delivery, "deliveries")


def deliveries_since(history: History, commit: int) -> list[Delivery]:
    """Those that were read in that commit or a later one."""
    return history.records(Delivery, "deliveries_since", commit=commit)


def next_step(history: History) -> int:
    """Deliveries, re-readings, withdrawals and decisions are numbered in one sequence."""
    return int(history.frame("last_step").iloc[0, 0]) + 1


def commit_deliveries(history: History, deliveries: Sequence[Delivery], tables: Mapping[str, Rows]) -> None:
    rows = pa.Table.from_pylist([vars(delivery) for delivery in deliveries])
    _commit(history, {delivery.step: delivery.cause for delivery in deliveries}, {"deliveries": rows, **tables})


def commit_decisions(history: History, decisions: Sequence[Decision]) -> None:
    step = next_step(history)
    _commit(history, {step: "decision"}, {"decisions": decision_rows(decisions, step, is_of_a_delivery=False)})


def decision_rows(decisions: Sequence[Decision], arrival: int, is_of_a_delivery: bool) -> pd.DataFrame:
    places = pd.DataFrame([place_of(one.reading_id) for one in decisions], columns=["reading_arrival", "cell"])
    return pd.DataFrame(map(asdict, decisions)).join(places).assign(arrival=arrival, is_of_a_delivery=is_of_a_delivery)


def _commit(history: History, changes: dict[int, Cause], tables: Mapping[str, Rows]) -> None:
    with history.store.drafting():
        history.store.write(tables)
        history.store.write({"restatements": restatements(history, changes)})
        history.store.land(next(iter(changes.values())))


def stored_readings(history: History, reading_ids: Iterable[str], is_settled: bool = False) -> dict[str, StoredReading]:
    """Those of the ids that are stored. Once the history is settled: those in force, with their outcomes."""
    places = [place for reading_id in set(reading_ids) if (place := place_of(reading_id))]
    if not is_settled:
        history.add_up_deliveries()
    wanted = pa.table([pa.array([place[part] for place in places], pa.int64()) for part in (0, 1)], ["arrival", "cell"])
    history.connection.register("wanted", wanted)
    return {
        one.reading_id: one for one in history.records(StoredReading, "judged" if is_settled else "stored_readings")
    }
