"""Bringing one series' stored estimates and loads up to date, with no more work than has changed."""

import json
from dataclasses import asdict, replace
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riverwq.flow.candidates import DAILY_MODELS
from riverwq.flow.discharge import gauged_samples, hydrograph
from riverwq.flow.estimates import daily_estimates
from riverwq.flow.loads import Loads, loads
from riverwq.flow.series import Series
from riverwq.models import FlowProcess
from riverwq.models.gauged import EXACT, DailyModel, Estimates, GaugedSamples
from riverwq.rounding import significant
from schemas.errors import TooLittleDataError
from schemas.records import DailyFit, LoadFit

_OPEN_DAYS = 180  # before the last sample: later samples still move these days, and gauges revise their flows
_GROWTH = 1.25  # with this many times the samples, the whole record is estimated again


class Served(NamedTuple):
    model: str
    training_id: int | None


class DailyUpdate(NamedTuple):
    fit: DailyFit
    estimates: pd.DataFrame
    checks: pd.DataFrame  # the new samples, each beside what the model said of it from the earlier ones


def void_fit(station: str, parameter: str, gauge: str | None, why: str | None, inputs: str = "") -> DailyFit:
    """It takes back every estimate of the series. With no reason, the series is gone."""
    return DailyFit(station, parameter, gauge, inputs, since=date.min, message=why)


def update_estimates(series: Series, last: DailyFit | None, served: Served) -> DailyUpdate | None:
    """None where nothing has changed."""
    inputs = series.fingerprint()
    if last and last.inputs_fingerprint == inputs and (series.lack or (last.model, last.training_id) == served):
        return None
    if series.lack or (samples := series.samples) is None:
        void = void_fit(series.station_id, series.parameter, series.gauge, series.lack, inputs)
        return DailyUpdate(void, pd.DataFrame(), pd.DataFrame())

    kept = last if last and last.open_from and last.past_fingerprint == series.fingerprint(last.open_from) else None
    model = FlowProcess.restored(json.loads(kept.state)) if kept and kept.state else None
    checks = _checks(series, samples, kept, model) if kept else pd.DataFrame()
    if kept and (kept.model != served.model or len(samples) >= _GROWTH * kept.samples_at_start):
        kept = None
    daily: DailyModel = (
        model if kept and model and kept.training_id == served.training_id else _fitted(served.model, samples)
    )
    since = kept.open_from if kept else None
    estimates = _rounded(daily_estimates(daily, samples, since))
    open_from = samples.dates[-1].date() - timedelta(_OPEN_DAYS)
    fit = DailyFit(
        series.station_id,
        series.parameter,
        series.gauge,
        inputs,
        since=since or date.min,
        model=served.model,
        training_id=served.training_id,
        samples=len(samples),
        last_sample=samples.dates[-1].to_pydatetime(),
        samples_at_start=kept.samples_at_start if kept else len(samples),
        open_from=open_from,
        past_fingerprint=series.fingerprint(open_from),
        state=json.dumps(daily.state_) if isinstance(daily, FlowProcess) else None,
    )
    return DailyUpdate(fit, estimates, checks)


def _rounded(estimates: pd.DataFrame) -> pd.DataFrame:
    """To five significant digits. No estimate is known better, and the others would be most of what is stored."""
    return estimates.assign(**{name: significant(estimates[name].to_numpy(), 5) for name in Estimates._fields})


def _fitted(name: str, samples: GaugedSamples) -> DailyModel:
    return DAILY_MODELS[name](samples).fit(samples)


def _checks(series: Series, samples: GaugedSamples, last: DailyFit, model: DailyModel | None) -> pd.DataFrame:
    days = samples.one_a_day()
    is_new = days.dates > pd.Timestamp(last.last_sample)
    if not is_new.any():
        return pd.DataFrame()
    ahead = (model or _fitted(last.model or "", days.take(~is_new))).one_step_ahead(days)
    rows = is_new & (days.side == EXACT) & np.isfinite(ahead.estimate)
    predicted, lower, upper = ahead.take(rows)
    return pd.DataFrame(
        {"date": days.dates[rows], "predicted": predicted, "lower_90": lower, "upper_90": upper}
        | {
            "observed": days.value[rows],
            "typical": series.typical,
            "model": last.model,
            "training_id": last.training_id,
        }
    )


def update_loads(series: Series, last: LoadFit | None, mg_per_litre: float) -> tuple[LoadFit, pd.DataFrame] | None:
    """They are of whole water years, so a month that ends none and changes no earlier one changes nothing."""
    newest = series.discharge.index.max() + pd.Timedelta(days=1) if len(series.discharge) else pd.Timestamp(0)
    end = date(newest.year - (newest.month < 10), 10, 1)
    fit = LoadFit(series.station_id, series.parameter, series.fingerprint(end))
    if last and last.inputs_fingerprint == fit.inputs_fingerprint:
        return None
    try:
        flow = hydrograph(series.discharge[series.discharge.index < pd.Timestamp(end)])
        found = loads(gauged_samples(flow, series.measurements), mg_per_litre=mg_per_litre)
    except TooLittleDataError as error:
        return replace(fit, message=series.lack or str(error)), pd.DataFrame()
    return replace(fit, **_changes(found)), found.years


def _changes(found: Loads) -> dict[str, Any]:
    years = found.years["water_year"]
    figures = {"flux_bias": found.flux_bias, "first_year": int(years.min()), "last_year": int(years.max())}
    for quantity, change in (("concentration", found.concentration_change), ("load", found.load_change)):
        figures |= {f"{quantity}_{name}": value for name, value in asdict(change).items()} if change else {}
    return figures
