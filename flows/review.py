"""A person's decision on readings."""

from prefect import flow
from prefect.states import State

from schemas.records import DecisionWord
from tasks.finishing import finish
from tasks.lifecycle import recorded_run
from tasks.publishing import settle_measurements
from tasks.reviewing import checked_decisions, record_decisions
from tasks.run import attempt, plain_errors, required
from tasks.scoring import score_targets


@flow(name="riverwq-review", flow_run_name="{decision} by {by}")
@plain_errors
def review(decision: DecisionWord, reading_ids: list[str], reason: str, by: str, workspace: str = ".") -> State:
    """Release a held reading, take out an accepted one, close a held one, or take a decision back."""
    with recorded_run("review", workspace) as run:
        recorded = attempt(record_decisions, run, checked_decisions(run, decision, reading_ids, reason, by))
        standing = required(settle_measurements, run, after=[recorded])
        return finish(run, standing, [recorded, attempt(score_targets, run, standing)])
