"""Training the targets that are due, and promoting their champions."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd
from prefect.states import Failed, State

from riverwq.training.champion import questions_of, unanswered
from riverwq.training.due import Conditions, why_due
from riverwq.training.engine import Training, train
from riverwq.training.fitting import Recipe
from riverwq.training.problem import pose
from riverwq.training.scoring import doubted, with_observed
from riverwq.training.tables import training_tables
from riverwq.training.targets import TARGETS
from riverwq.training.trials import TrialRunner
from schemas.errors import RiverwqError, TooLittleDataError, UsageError
from tasks.fan_out import trial_runner
from tasks.run import Run, explain, say, step
from warehouse.registry import Record, champion_of, last_trainings, promotions


def conditions(run: Run, target: str) -> Conditions:
    return Conditions.now(TARGETS[target], run.samples(), run.settings, run.month)


@step("see what is due")
def find_due(run: Run) -> dict[str, str]:
    """The reason for each target that is due."""
    last = last_trainings(run.history)
    due: dict[str, str] = {}
    revisions = run.history.records("revisions")
    for name in run.settings.training.targets:
        now, champion = conditions(run, name), champion_of(run.history, name)
        live = run.answers("live", TARGETS[name])
        live = live[live["training_id"] == (champion or {}).get("training_id")]
        if reason := why_due(now, last.get(name), with_observed(live, TARGETS[name], run.samples()), run.settings):
            due[name] = reason
        elif champion and any(row["first_stored"] < last[name]["commit"] < row["commit"] for row in revisions):
            due[name] = "an earlier delivery was withdrawn, brought back or read again"
    return due


def train_targets(run: Run, due: dict[str, str], pinned: Recipe | None = None) -> None:
    if not due:
        return
    training_id = _training_id(run, list(due))
    try:
        with trial_runner(run.settings.training.dask) as trials:
            for name, reason in due.items():
                run.attempt(train_target, name, reason, training_id, trials, pinned)
    except (RiverwqError, OSError) as error:
        run.problems.append(f"Training could not start: {error}")


def _training_id(run: Run, targets: list[str]) -> int:
    """A training that was interrupted between two targets is finished under its own number."""
    last = last_trainings(run.history).values()
    latest = max((row["training_id"] for row in last), default=0)
    done = [row for row in last if row["training_id"] == latest]
    ended = max((record.last_commit for record in run.earlier if record.status != "interrupted"), default=0)
    is_open = bool(done) and all(row["commit"] > ended and row["target"] not in targets for row in done)
    return latest if is_open else latest + 1


@step("train {target}")
def train_target(
    run: Run, target: str, reason: str, training_id: int, trials: TrialRunner, pinned: Recipe | None
) -> State | None:
    now, incumbent = conditions(run, target), champion_of(run.history, target)
    record: Record = {"training_id": training_id, "target": target, "reason": reason} | asdict(now)
    try:
        problem = pose(TARGETS[target], run.samples(), run.settings)
        say(f"Training {target} on {len(problem.cases):,} cases, because {reason}")
        is_pinned = bool(pinned or (incumbent and incumbent["is_pinned"]))
        training = train(problem, pinned or (incumbent and recipe_of(incumbent)) or None, is_pinned, trials)
        tables = training_tables(training) | {"issued": _first_answers(run, training)}
        model = training.champion.to_bytes()
    except Exception as error:  # one target's failure holds back neither the others nor the lab results
        is_skipped = isinstance(error, TooLittleDataError)
        outcome = {"status": "skipped" if is_skipped else "failed", "message": str(error)}
        run.history.store.commit("training", {"trainings": pd.DataFrame([record | outcome])})
        return None if is_skipped else Failed(message=f"Training {target} failed: {explain(error)}")

    champion = record | _champion_row(training, incumbent, f"{target}_{training_id}.skops")
    tables = {name: frame.assign(training_id=training_id, target=target) for name, frame in tables.items()}
    tables["trainings"] = pd.DataFrame([record | {"status": "trained", "message": "; ".join(problem.notes) or None}])
    run.history.store.commit("training", tables | {"models": pd.DataFrame([champion])}, {champion["model_file"]: model})
    _announce(run, champion, incumbent)
    return None


def recipe_of(row: Record) -> Recipe:
    return Recipe(row["model"], json.loads(row["parameters"]), row["n_inputs"])


def _first_answers(run: Run, training: Training) -> pd.DataFrame:
    """They are stored with the training, which alone knows what it has seen.

    A sample that an earlier champion doubted is asked again, since that champion may have been the one at fault.
    """
    target, samples = TARGETS[training.problem.target], run.samples()
    questions = questions_of(target, samples, run.settings.wqi)
    is_open = unanswered(questions, run.answers("questions_answered", target))
    if target.is_of_a_measurement:
        doubtful = doubted(with_observed(run.answers("issued", target), target, samples))
        is_open = is_open | ~unanswered(questions, doubtful)
    answers = training.first_answers(questions[is_open])
    return target.stamped(answers.assign(model=training.choice.trial.recipe.model), run.settings.wqi)


def _champion_row(training: Training, incumbent: Record | None, model_file: str) -> dict[str, Any]:
    trial = training.choice.trial
    return {
        "promotion": incumbent["promotion"] + 1 if incumbent else 1,
        "model": trial.recipe.model,
        "reason": training.choice.reason,
        "is_pinned": training.choice.is_pinned,
        "parameters": json.dumps(trial.recipe.parameters),
        "n_inputs": trial.recipe.n_inputs,
        "inputs": json.dumps(training.champion.fitted.inputs_used),
        "data_cutoff": training.problem.cases["sampled_at"].max(),
        "validation_mae": (training.problem.validation["y"] - trial.validation).abs().mean(),
        "model_file": model_file,
    }


def _announce(run: Run, champion: Record, incumbent: Record | None) -> None:
    line = f"{champion['target']}: {champion['model']} ({champion['reason']})"
    say(f"Champion of {line}")
    if incumbent is None or incumbent["model"] != champion["model"]:
        run.promotions.append(line)


def listed_recipe(run: Run, target: str, model: str) -> Recipe:
    working = [row for row in run.history.records("leaderboard", target=target) if row["status"] == "ok"]
    if row := next((row for row in working if row["model"].casefold() == model.casefold()), None):
        return recipe_of(row)
    raise UsageError(
        f"The leaderboard of {target} has no {model}. It has: "
        f"{', '.join(row['model'] for row in working) or 'nothing yet'}."
    )


def earlier_champion(run: Run, target: str, is_rollback: bool) -> Record:
    """The row that rolls the target back to the stored model before its present one, or that unpins it."""
    rows = promotions(run.history, target)
    if not rows:
        raise UsageError(f"{target} has no champion yet.")
    earlier = [row for row in rows if row["training_id"] < rows[-1]["training_id"]]
    if not is_rollback:
        row = rows[-1] | {"is_pinned": False, "reason": "unpinned: the next training may replace it"}
    elif not earlier:
        raise UsageError(f"{target} has had no champion before its present one.")
    elif not conditions(run, target).can_serve(row := max(earlier, key=lambda row: row["training_id"])):
        raise UsageError(
            "That model is of other libraries or another WQI profile. Refit it: "
            f"riverwq promote {target} '{row['model']}'"
        )
    else:
        row = row | {
            "is_pinned": True,
            "reason": f"rolled back to the model of training {row['training_id']}, and pinned",
        }
    return row | {"promotion": rows[-1]["promotion"] + 1, "month": run.month}


@step("promote {champion[model]} for {champion[target]}")
def promote_stored(run: Run, champion: Record) -> None:
    incumbent = champion_of(run.history, champion["target"])
    run.history.store.commit("promotion", {"models": pd.DataFrame([champion])})
    _announce(run, champion, incumbent)
