"""What several tasks load: the samples with their index, and the predictions on record. It is free of Prefect."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from riverwq.flow.series import Series, series_of
from riverwq.training.daily_cases import live_checks, ranked_samples
from riverwq.training.scoring import with_observed
from riverwq.training.targets import Target
from riverwq.wqi import with_wqi
from schemas.settings import Settings
from warehouse.gauges import daily_checks, gauged_stations
from warehouse.history import History
from warehouse.registry import answers
from warehouse.standing import Standing


def samples_of(standing: Standing, settings: Settings) -> pd.DataFrame:
    return with_wqi(standing.samples(), settings.wqi)


def gauged_series(standing: Standing, settings: Settings) -> Iterator[list[Series]]:
    """Station by station."""
    for station, gauge, discharge, measurements in gauged_stations(standing, settings.flow.gauges):
        yield list(series_of(station, gauge, discharge * settings.flow.factors.get(station, 1), measurements))


def samples_to_learn(target: Target, standing: Standing, settings: Settings) -> pd.DataFrame:
    if target.is_daily:
        return ranked_samples(chain.from_iterable(gauged_series(standing, settings)))
    return samples_of(standing, settings)


def live_scores(history: History, target: Target, samples: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """What the target's champions said before the observation came, beside it."""
    if target.is_daily:
        return live_checks(daily_checks(history))
    return with_observed(answers_of(history, "live", target, settings), target, samples)


def answers_of(history: History, query: str, target: Target, settings: Settings) -> pd.DataFrame:
    return answers(history, query, target.name, target.definitions(settings.wqi))
