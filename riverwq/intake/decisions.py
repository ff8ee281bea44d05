"""Which decisions a person can make on a reading."""

from schemas.errors import UsageError
from schemas.records import DECISIONS, Decision, StoredReading

# The number of such a reading was never converted, so there is no value to release.
_WITHOUT_A_UNIT = ("unknown_unit", "unclear_basis", "no_unit")


def check_decision(decision: Decision, reading: StoredReading | None) -> None:
    if fault := _fault(decision, reading):
        raise UsageError(f"{decision.reading_id}: {fault}")


def _fault(decision: Decision, reading: StoredReading | None) -> str | None:
    word = decision.decision
    if reading is None:
        return "there is no such reading. The ids are in `readings`, `quarantine` and held_values.csv"
    if word not in DECISIONS:
        return f"the decision {word!r} is not one of {', '.join(DECISIONS)}"
    if not decision.reason.strip() or not decision.decided_by.strip():
        return "a decision needs a reason, and the name of who made it"
    has_value = (reading.value is not None or reading.censoring) and reading.rule not in _WITHOUT_A_UNIT
    if word == "accept" and not (has_value and reading.station_id and reading.sampled_at):
        return "it has no usable value, unit, station or date, so it cannot be accepted. Send a corrected value"
    # A returned file may be weeks old, so only the command line is held to the reading's present outcome.
    if reading.outcome is None:
        return None
    if word == "undo" and reading.decision is None:
        return "no decision on it is in force"
    if word == "dismiss" and reading.outcome != "held":
        return f"it is {reading.outcome}, and only a held reading can be dismissed"
    if word == "accept" and reading.outcome == "accepted":
        return "it is accepted already"
    return None
