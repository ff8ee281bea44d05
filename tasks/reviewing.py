"""People's own changes: taking a delivery back, and deciding on readings."""

from dataclasses import replace
from pathlib import Path

from riverwq.intake.decisions import check_decision
from riverwq.report.formats import counted
from schemas.errors import UsageError
from schemas.records import Decision, DecisionWord, Delivery, utc_now
from tasks.run import Run, say, step
from warehouse.changes import commit_decisions, commit_deliveries, known_deliveries, next_step, stored_readings
from warehouse.inbox import identify
from warehouse.standing import settle


def find_delivery(run: Run, wanted: str) -> Delivery:
    """By its content if `wanted` is a file, and else by its name or the start of its id."""
    with run.history() as history:
        known = [one for one in known_deliveries(history) if one.status != "waiting"]
    content = identify(Path(wanted)) if Path(wanted).is_file() else None
    matches = [one for one in known if one.delivery_id == content] or [
        one
        for one in known
        if one.source_file == Path(wanted).name or (len(wanted) >= 8 and one.delivery_id.startswith(wanted))
    ]
    if len(matches) == 1:
        return matches[0]
    choices = "".join(
        f"\n  {one.delivery_id[:12]}  {one.status}, received {one.received_at:%Y-%m-%d %H:%M}" for one in matches
    )
    raise UsageError(
        f"Several deliveries are named {wanted}. Give one's id:{choices}" if matches else f"No delivery is {wanted}."
    )


@step("withdraw {delivery.source_file}")
def set_withdrawn(run: Run, delivery: Delivery, is_withdrawn: bool) -> None:
    restored = replace(delivery, status="rejected" if delivery.values_commit is None else "accepted")
    changed = replace(delivery, status="withdrawn") if is_withdrawn else restored
    with run.history() as history:
        commit_deliveries(history, [replace(changed, step=next_step(history), cause="withdrawal")], {})
    say(f"{delivery.source_file} is {'withdrawn' if is_withdrawn else 'back'}")


def checked_decisions(run: Run, word: DecisionWord, reading_ids: list[str], reason: str, by: str) -> list[Decision]:
    """One wrong id stops them all."""
    decisions = [Decision(reading_id, word, reason, by, utc_now()) for reading_id in dict.fromkeys(reading_ids)]
    if not decisions:
        raise UsageError("Name at least one reading.")
    with run.history() as history:
        settle(history)
        readings = stored_readings(history, reading_ids, is_settled=True)
    for decision in decisions:
        check_decision(decision, readings.get(decision.reading_id))
    return decisions


@step("record the decisions")
def record_decisions(run: Run, decisions: list[Decision]) -> None:
    with run.history() as history:
        commit_decisions(history, decisions)
    say(f"Recorded `{decisions[0].decision}` for {counted(len(decisions), 'reading')}")
