"""The monthly flow: files in, a published warehouse and report out."""

from prefect import flow
from prefect.states import State

from flows.lifecycle import outcome, recorded_run, run_name
from tasks.ingestion import ingest_all
from tasks.publishing import publish_all
from tasks.scoring import score_targets
from tasks.training import find_due, train_targets


@flow(name="riverwq-monthly", flow_run_name=run_name)
def monthly(
    workspace: str = ".",
    files: list[str] | None = None,
    source: str | None = None,
    month: str | None = None,
    retrain: bool | None = None,
) -> State:
    """Read what has arrived, train what is due, predict, and publish.

    Args:
        workspace: The workspace's folder.
        files: Files to read beside those in the inbox.
        source: The source of those files.
        month: The run's month as YYYY-MM; by default that of its scheduled time.
        retrain: True trains every target and False none; by default, those that are due.
    """
    with recorded_run("run", workspace, month) as run:
        ingest_all(run, files or [], source)
        if retrain:
            train_targets(run, dict.fromkeys(run.settings.training.targets, "it was asked for"))
        elif retrain is None:
            train_targets(run, run.attempt(find_due) or {})
        run.attempt(score_targets)
        publish_all(run)
    return outcome(run)
