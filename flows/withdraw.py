"""Taking a delivery back."""

from prefect import flow
from prefect.states import State

from flows.lifecycle import outcome, recorded_run
from tasks.deliveries import find_delivery
from tasks.ingestion import set_withdrawn
from tasks.publishing import publish_all
from tasks.scoring import score_targets


@flow(name="riverwq-withdraw", flow_run_name="withdraw {file}")
def withdraw(file: str, workspace: str = ".", undo: bool = False) -> State:
    """The delivery's values leave the warehouse, and those that it had replaced stand again."""
    with recorded_run("withdraw", workspace) as run:
        run.attempt(set_withdrawn, find_delivery(run.history, file), not undo)
        run.attempt(score_targets)
        publish_all(run)
    return outcome(run)
