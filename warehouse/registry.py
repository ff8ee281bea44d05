"""The register of trainings and champions."""

from typing import Any

from warehouse.history import History

Record = dict[str, Any]


def last_trainings(history: History) -> dict[str, Record]:
    """By target."""
    return {row["target"]: row for row in history.records("trainings")}


def promotions(history: History, target: str) -> list[Record]:
    """The target's champions in order. The last is served."""
    return [row for row in history.records("models") if row["target"] == target]


def champion_of(history: History, target: str) -> Record | None:
    return next(reversed(promotions(history, target)), None)


def model_bytes(history: History, champion: Record) -> bytes:
    (path,) = history.store.paths(champion["model_file"]).values()
    return path.read_bytes()
