"""The flows that change models: retrain now, replay the past, and pin or roll back a champion."""

from prefect import flow
from prefect.states import State

from flows.lifecycle import outcome, recorded_run, run_name
from schemas import TargetName
from schemas.months import parse_month
from tasks.publishing import publish_all
from tasks.scoring import replay_target, score_targets
from tasks.training import earlier_champion, listed_recipe, promote_stored, train_targets


@flow(name="riverwq-retrain", flow_run_name=run_name)
def retrain(workspace: str = ".", targets: list[TargetName] | None = None) -> State:
    """Train and rank now, whether or not it is due."""
    with recorded_run("retrain", workspace) as run:
        train_targets(run, dict.fromkeys(targets or run.settings.training.targets, "it was asked for"))
        run.attempt(score_targets)
        publish_all(run)
    return outcome(run)


@flow(name="riverwq-backfill", flow_run_name="replay {from_month} to {to_month}")
def backfill(from_month: str, to_month: str, workspace: str = ".", targets: list[TargetName] | None = None) -> State:
    """Replay these months, as YYYY-MM, as if live. The live champions and predictions are not touched."""
    first, last = parse_month(from_month), parse_month(to_month)
    with recorded_run("backfill", workspace) as run:
        for target in targets or run.settings.training.targets:
            run.attempt(replay_target, target, first, last)
        publish_all(run)
    return outcome(run)


@flow(name="riverwq-promote", flow_run_name="promote for {target}")
def promote(target: TargetName, workspace: str = ".", model: str | None = None, rollback: bool = False) -> State:
    """Pin a model of the leaderboard, or roll back to the champion before. With neither, unpin."""
    with recorded_run("promote", workspace) as run:
        if model:
            train_targets(run, {target: f"{model} was promoted"}, listed_recipe(run, target, model))
        else:
            run.attempt(promote_stored, earlier_champion(run, target, rollback))
        run.attempt(score_targets)
        publish_all(run)
    return outcome(run)
