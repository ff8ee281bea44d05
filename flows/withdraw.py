"""Taking a delivery back."""

from prefect import flow
from prefect.states import State

from tasks.finishing import finish
from tasks.lifecycle import recorded_run
from tasks.publishing import settle_measurements
from tasks.reviewing import find_delivery, set_withdrawn
from tasks.run import attempt, plain_errors, required
from tasks.scoring import score_targets


@flow(name="riverwq-withdraw", flow_run_name="withdraw {file}")
@plain_errors
def withdraw(file: str, workspace: str = ".", undo: bool = False) -> State:
    """The delivery's values leave the warehouse, and those that it had replaced stand again."""
    with recorded_run("withdraw", workspace) as run:
        withdrawn = attempt(set_withdrawn, run, find_delivery(run, file), not undo)
        standing = required(settle_measurements, run, after=[withdrawn])
        return finish(run, standing, [withdrawn, attempt(score_targets, run, standing)])
