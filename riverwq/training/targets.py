"""What is predicted. A target is data: its cases, its inputs and its candidates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from riverwq.assessment.irrigation import FAO_BOUNDS
from riverwq.flow.candidates import DAILY_MODELS
from riverwq.training.baselines import GroupMedian
from riverwq.training.candidates import EC_OTHERS, EC_PAPER, WQI_PAPER, Candidate, Family, around_level, carried
from riverwq.training.cases import ec_cases, ec_inputs, ec_notes, feature_inputs, has_a_solute
from riverwq.training.daily_cases import DAILY_INPUTS, EachSeries, daily_cases
from riverwq.training.forecast_cases import SMOOTHINGS, forecast_cases, forecast_questions
from riverwq.training.partial_cases import partial_cases, partial_questions
from riverwq.training.wqi_cases import parameter_inputs, wqi_cases
from schemas.declarations import fingerprint
from schemas.errors import UsageError
from schemas.profiles import WQI_BOUNDS
from schemas.settings import WqiSettings

Poser = Callable[[pd.DataFrame, WqiSettings], pd.DataFrame]


@dataclass(frozen=True)
class Target:
    name: str
    quantity: str  # the column of the samples that is observed
    cases: Poser  # to learn from, where y is present
    questions: Poser  # to answer now
    inputs: Callable[[pd.DataFrame], tuple[str, ...]]  # of one source's cases
    candidates: dict[str, Candidate]
    notes: Callable[[pd.DataFrame], list[str]] = lambda _: []
    is_answerable: Callable[[pd.DataFrame, tuple[str, ...]], np.ndarray] = lambda cases, _: np.ones(len(cases), bool)
    class_bounds: tuple[float, ...] = ()  # a forecast gives its chance of passing the next of these

    @property
    def is_forecast(self) -> bool:
        return bool(self.class_bounds)

    @property
    def is_daily(self) -> bool:
        """Its champion is a recipe, which riverwq.flow.updating fits to each gauged series."""
        return self.quantity == "daily"

    @property
    def is_of_a_measurement(self) -> bool:
        """Only a measurement can be doubted: an index is computed, and a forecast may simply be wrong."""
        return self.quantity != "wqi" and not self.is_forecast

    def definition(self, settings: WqiSettings) -> str:
        """A model that was fitted under another definition predicts another quantity."""
        return settings.definition if self.quantity == "wqi" else ""

    def definitions(self, settings: WqiSettings) -> dict[str, str]:
        """The same for each station's predictions. The first, under "", is for the stations that are not named."""
        if self.quantity != "wqi":
            return {"": ""}
        profiles = {"": settings.profile} | settings.stations
        return {station: fingerprint(settings.in_use[name]) for station, name in profiles.items()}

    def stamped(self, answers: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
        own = self.definitions(settings)
        definition = [own.get(station, own[""]) for station in answers["station_id"].tolist()]
        return answers.assign(target=self.name, definition=definition)


def _forecast(quantity: str, class_bounds: tuple[float, ...]) -> Target:
    baselines = {
        "last value": carried("b_last"),
        "overall median": Candidate("baseline", lambda: GroupMedian("source")),
        "station median": carried("b_station_median"),
        "seasonal median": carried("b_seasonal_median"),
        "exponential smoothing": carried(*(f"b_{name}" for name in SMOOTHINGS)),
        "level and season": carried("level"),
    }
    return Target(
        f"{quantity}_forecast",
        quantity,
        partial(forecast_cases, quantity),
        partial(forecast_questions, quantity),
        feature_inputs,
        around_level(trusts=(0.5, 1.0)) | baselines,  # the level is near the noise, so most corrections overshoot
        class_bounds=class_bounds,
    )


def _daily() -> Target:
    families: dict[str, Family] = {
        "M5P": "paper",
        "GP": "paper",
        "last sample": "baseline",
        "interpolation": "baseline",
    }
    candidates = {name: Candidate(families.get(name, "extended"), partial(EachSeries, name)) for name in DAILY_MODELS}
    return Target("daily", "daily", daily_cases, daily_cases, lambda _: DAILY_INPUTS, candidates)


TARGETS = {
    target.name: target
    for target in (
        Target("ec", "ec", ec_cases, ec_cases, ec_inputs, EC_PAPER | EC_OTHERS, ec_notes, has_a_solute),
        Target("wqi", "wqi", wqi_cases, wqi_cases, parameter_inputs, WQI_PAPER),
        Target(
            "wqi_partial", "wqi", partial_cases, partial_questions, feature_inputs,
            around_level() | {"rescaled weights": carried("b_rescaled")},
        ),
        _forecast("ec", FAO_BOUNDS),
        _forecast("wqi", WQI_BOUNDS),
        _daily(),
    )
}  # fmt: skip


def check_skipped(names: list[str]) -> None:
    known = {name for target in TARGETS.values() for name in target.candidates}
    for name in set(names) - known:
        raise UsageError(f"riverwq.toml: training.skip: {name!r} is none of {', '.join(sorted(known))}")
