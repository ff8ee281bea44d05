"""The flows that change models: retrain now, replay the past, and pin or roll back a champion."""

from prefect import flow
from prefect.states import State

from schemas import TargetName
from schemas.months import months_to_replay, parse_month
from schemas.settings import Settings
from tasks.finishing import finish
from tasks.lifecycle import recorded_run, run_name, today
from tasks.publishing import settle_measurements
from tasks.run import attempt, plain_errors, required, what_was_done
from tasks.scoring import replay_targets, score_targets
from tasks.training import ASKED_FOR, earlier_champion, listed_recipe, promote_stored, train_targets


@flow(name="riverwq-retrain", flow_run_name=run_name)
@plain_errors
def retrain(workspace: str = ".", targets: list[TargetName] | None = None) -> State:
    """Train and rank now, whether or not it is due.

    Args:
        workspace: The workspace's folder.
        targets: The targets to train. Leave it empty for all that riverwq.toml names.
    """
    with recorded_run("retrain", workspace) as run:
        standing = required(settle_measurements, run)
        reasons: dict[str, str] = dict.fromkeys(targets or run.settings.training.targets, ASKED_FOR)
        trained = train_targets(run, standing, reasons)
        scored = attempt(score_targets, run, standing, after=trained)
        return finish(run, standing, [*trained, scored], done=what_was_done(trained))


@flow(name="riverwq-backfill", flow_run_name="replay {from_month} to {to_month}")
@plain_errors
def backfill(from_month: str, to_month: str, workspace: str = ".", targets: list[TargetName] | None = None) -> State:
    """Replay past months as if live. The live champions and predictions are not touched.

    Args:
        from_month: The first month to replay, as YYYY-MM.
        to_month: The last month to replay, as YYYY-MM.
        workspace: The workspace's folder.
        targets: The targets to replay. Leave it empty for all that riverwq.toml names.
    """

    def check(settings: Settings) -> None:
        months_to_replay(from_month, to_month, today(settings))

    with recorded_run("backfill", workspace, check=check) as run:
        standing = required(settle_measurements, run)
        replayed = replay_targets(run, standing, targets, parse_month(from_month), parse_month(to_month))
        return finish(run, standing, replayed, done=what_was_done(replayed))


@flow(name="riverwq-promote", flow_run_name="promote for {target}")
@plain_errors
def promote(target: TargetName, workspace: str = ".", model: str | None = None, rollback: bool = False) -> State:
    """Pin a model of the leaderboard, or roll back to the champion before. With neither, unpin."""
    with recorded_run("promote", workspace) as run:
        standing = required(settle_measurements, run)
        if model:
            recipe = listed_recipe(run, target, model)
            promoted = train_targets(run, standing, {target: f"{model} was promoted"}, recipe)
        else:
            promoted = [attempt(promote_stored, run, earlier_champion(run, standing, target, rollback))]
        scored = attempt(score_targets, run, standing, after=promoted)
        return finish(run, standing, [*promoted, scored], done=what_was_done(promoted))
