"""The `daily` target: each sample of a gauged series, estimated from the others as an unsampled day would be.

Each sample is two cases. Between samples, its neighbours on both sides are inputs. After the last sample, only the
earlier ones are. Values are in per cent of the series' typical value.
"""

from collections.abc import Iterable
from heapq import nsmallest
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from riverwq.flow.candidates import DAILY_MODELS, LEAST_DAYS
from riverwq.flow.series import Series
from riverwq.models.gauged import EXACT, GaugedSamples
from riverwq.training.cases import as_cases
from schemas.errors import TooLittleDataError
from schemas.settings import WqiSettings

BETWEEN, AFTER = "between samples", "after the last sample"
DAILY_INPUTS = ("series", "place", "is_between")
_MEDIAN_ERROR = 0.6745 / (2 * 1.645)  # of the width of a normal 90% interval
_MOST_SERIES = 6  # the models are ranked on these, and the champion is then fitted to each series


def ranked_samples(all_series: Iterable[Series]) -> pd.DataFrame:
    """The detects of a few series: EC first, and then the longest."""
    usable = (series for series in all_series if series.samples and not series.lack)
    chosen = nsmallest(_MOST_SERIES, usable, lambda one: (one.parameter != "ec", -len(one.measurements)))
    frames = [pd.DataFrame({"station_id": [], "source": [], "sampled_at": pd.to_datetime([]), "daily": []})]
    for series in chosen:
        assert series.samples is not None
        days = series.samples.one_a_day()
        scaled = GaugedSamples(days.flow, days.day, 100 * days.value / series.typical, days.side)
        columns = {"sampled_at": days.dates.as_unit("us"), "daily": scaled.value, "place": np.arange(len(days))}
        frame = pd.DataFrame(columns).assign(
            station_id=series.station_id, source="gauged stations", series=pd.Series([scaled] * len(days), dtype=object)
        )
        frames.append(frame[days.side == EXACT])
    return pd.concat(frames[1:] or frames, ignore_index=True)


def daily_cases(samples: pd.DataFrame, _: WqiSettings) -> pd.DataFrame:
    inputs = samples.reindex(columns=["series", "place"]).to_dict("series")
    cases = as_cases(samples, y=samples["daily"], **inputs)
    both = (cases.assign(situation=situation, is_between=situation == BETWEEN) for situation in (BETWEEN, AFTER))
    return pd.concat(both, ignore_index=True)


def live_checks(checks: pd.DataFrame) -> pd.DataFrame:
    """The stored `daily_checks` as the other targets' scored predictions, in the unit of the leaderboard."""
    checks = checks.dropna(subset="training_id")
    figures = checks[["predicted", "lower_90", "upper_90", "observed"]].mul(100 / checks["typical"], axis=0)
    return checks.assign(
        **figures,
        target="daily",
        split="live",
        sampled_at=checks["date"],
        issued_month=pd.NaT,
        typical_error=(figures["upper_90"] - figures["lower_90"]) * _MEDIAN_ERROR,
    )


class EachSeries(RegressorMixin, BaseEstimator):
    """A daily model for each series, fitted on its samples up to the last date of the cases in `fit`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Only the date is kept. A series is fitted when it is asked about, so the stored champion holds no data."""
        self.until_ = max(
            str(series.dates[place].date()) for series, place in zip(X["series"], X["place"], strict=True)
        )
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        predicted = np.empty(len(X))
        for rows in X.groupby(X["series"].map(id).to_numpy()).indices.values():
            places = X["place"].to_numpy()[rows]
            between, after = self._estimates(X["series"].iloc[rows[0]].take(slice(places.max() + 1)))
            predicted[rows] = np.where(X["is_between"].to_numpy()[rows], between[places], after[places])
        return predicted

    def _estimates(self, samples: GaugedSamples) -> tuple[np.ndarray, np.ndarray]:
        """Where a series is too short for the model yet, every candidate answers with the last sample."""
        last = np.append(100, samples.value[:-1])
        earlier = samples.take(samples.dates <= self.until_)
        try:
            model = DAILY_MODELS[self.name](earlier).fit(earlier) if len(earlier) >= LEAST_DAYS else None
        except TooLittleDataError:
            model = None
        if model is None:
            return last, last
        between, after = model.leave_one_out(samples).estimate, model.one_step_ahead(samples).estimate
        return np.where(np.isfinite(between), between, last), np.where(np.isfinite(after), after, last)
