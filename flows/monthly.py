"""The monthly flow: files in, a published warehouse and report out."""

from prefect import flow
from prefect.states import State

from tasks.arguments import check_arrivals
from tasks.fetching import fetch_all, fetched_batches
from tasks.finishing import finish
from tasks.ingestion import Waiting, find_deliveries, ingest_all
from tasks.lifecycle import recorded_run, run_name
from tasks.publishing import settle_measurements
from tasks.run import attempt, plain_errors, required, value_of
from tasks.scoring import score_targets
from tasks.training import find_due, train_targets


@flow(name="riverwq-monthly", flow_run_name=run_name)
@plain_errors
def monthly(
    workspace: str = ".",
    files: list[str] | None = None,
    source: str | None = None,
    month: str | None = None,
    retrain: bool | None = None,
    confirm_rules: bool = False,
) -> State:
    """Read what has arrived, train what is due, predict, and publish.

    Args:
        workspace: The workspace's folder.
        files: Paths of files to read beside those in the inbox, on the machine that does the run.
        source: The [sources.NAME] of riverwq.toml to read those files with.
        month: The run's month as YYYY-MM. Leave it empty for the month of its scheduled time.
        retrain: True trains every target and False none. Leave it empty to train those that are due.
        confirm_rules: Read stored files again although blocks that they were read with have left riverwq.toml.
    """
    check = check_arrivals(workspace, files, source or None)
    with recorded_run("run", workspace, month, check, confirm_rules) as run:
        # A step that is attempted may fail, and the others go on. The run then publishes what it has, and fails.
        found = attempt(find_deliveries, run, files or [], source or None)
        waiting = value_of(found, Waiting())
        fetched = fetch_all(run)

        # Each batch of files is read, validated and stored as one commit, in order of arrival.
        ingested = ingest_all(run, [*waiting.batches, *fetched_batches(fetched)], after=[found, *fetched])
        # Of all the readings ever stored, the standing rules choose one value for a station, time and parameter.
        standing = required(settle_measurements, run, after=[found, *ingested])

        # Targets that are due get a new champion. Then the champions predict the samples that are new to them.
        due = attempt(find_due, run, standing, retrain)
        trained = train_targets(run, standing, value_of(due, {}))
        scored = attempt(score_targets, run, standing, after=[due, *trained])

        # Publish the warehouse and the report, send one notice, and show the summary.
        return finish(run, standing, [*ingested, found, *fetched, due, *trained, scored], waiting.problems)
