"""The register of trainings, champions and predictions."""

from dataclasses import dataclass

import pandas as pd

from schemas.records import Promotion, TrainingRecord
from warehouse.history import History
from warehouse.queries import queries


@dataclass(frozen=True)
class Listed:
    """A candidate of a target's latest leaderboard."""

    model: str
    status: str
    parameters: str
    n_inputs: int | None


def last_trainings(history: History) -> dict[str, TrainingRecord]:
    """By target."""
    return {row.target: row for row in history.records(TrainingRecord, "trainings")}


def promotions(history: History, target: str | None = None) -> list[Promotion]:
    """Champions in order. A target's last is served."""
    return [row for row in history.records(Promotion, "models") if target in (None, row.target)]


def champion_of(history: History, target: str) -> Promotion | None:
    return next(reversed(promotions(history, target)), None)


def leaderboard(history: History, target: str) -> list[Listed]:
    return history.records(Listed, "leaderboard", target=target)


def model_bytes(history: History, champion: Promotion) -> bytes:
    (path,) = history.store.paths(champion.model_file).values()
    return path.read_bytes()


def answers(history: History, query: str, target: str, definitions: dict[str, str]) -> pd.DataFrame:
    """A query of sql/history.sql on one target's predictions. The first definition is for every other station."""
    if not history.is_added_up:
        history.add_up_deliveries()
    parts = queries("history")
    sql = parts[query].replace("{answers}", parts["answers"]).replace("{is_current}", parts["is_current"])
    sql = sql.replace("{present_id}", parts["present_id"])
    own = {"target": target, "stations": list(definitions), "definitions": list(definitions.values())}
    return history.table(sql, own).to_pandas(date_as_object=False)
