"""What several tasks load: the samples with their index, and the predictions on record. It is free of Prefect."""

import pandas as pd

from riverwq.training.targets import Target
from riverwq.wqi import with_wqi
from schemas.settings import Settings
from warehouse.history import History
from warehouse.registry import answers
from warehouse.standing import Standing


def samples_of(standing: Standing, settings: Settings) -> pd.DataFrame:
    return with_wqi(standing.samples(), settings.wqi)


def answers_of(history: History, query: str, target: Target, settings: Settings) -> pd.DataFrame:
    return answers(history, query, target.name, target.definitions(settings.wqi))
