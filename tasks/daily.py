"""Daily estimates and loads at the gauged stations, in one commit. It is part of scoring."""

import logging
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pandas as pd
import pyarrow as pa

from riverwq.flow.candidates import DEFAULT_MODEL
from riverwq.flow.series import Series
from riverwq.flow.updating import Served, update_estimates, update_loads, void_fit
from riverwq.report.formats import counted
from riverwq.training.fitting import one_thread
from schemas.records import DailyFit, LoadFit
from tasks.loading import gauged_series
from tasks.run import Run, explain, say, stop_if_interrupted
from warehouse.history import History
from warehouse.registry import champion_of
from warehouse.standing import Standing

_Key = tuple[str, str]
_Rows = dict[str, pd.DataFrame]  # of one series, by stored table
_MG_PER_LITRE = {"mg/L": 1.0, "µg/L": 0.001}


def estimate_days(run: Run, standing: Standing, history: History) -> list[str]:
    """It returns the problems. A series that fails keeps what it had, and holds back no other."""
    champion = champion_of(history, "daily")
    served = Served(champion.model, champion.training_id) if champion else Served(DEFAULT_MODEL, None)
    is_wanted = "daily" in run.settings.training.targets
    fits = {(one.station_id, one.parameter): one for one in history.records(DailyFit, "daily_fits", "gauges")}
    load_fits = {(one.station_id, one.parameter): one for one in history.records(LoadFit, "load_fits", "gauges")}
    seen, problems = set[_Key](), list[str]()
    small: dict[str, list[pd.DataFrame]] = {}

    def update(series: Series) -> _Rows:
        key, rows = (series.station_id, series.parameter), _Rows()
        seen.add(key)
        try:
            if is_wanted and (days := update_estimates(series, fits.get(key), served)):
                rows |= {"daily_fits": _row(days.fit), "daily_estimates": days.estimates, "daily_checks": days.checks}
            factor = _MG_PER_LITRE.get(run.settings.catalogue[series.parameter].unit, math.nan)
            if loads := update_loads(series, load_fits.get(key), factor):
                rows |= {"load_fits": _row(loads[0]), "loads": loads[1]}
        except Exception as error:
            stop_if_interrupted(error)
            problems.append(f"Estimating {series.parameter} at {series.station_id} failed: {explain(error)}")
        return {name: frame.assign(station_id=key[0], parameter=key[1]) for name, frame in rows.items() if len(frame)}

    def estimates() -> Iterator[pa.Table]:
        """Station by station to the disk, while the small tables are gathered."""
        with one_thread(), ThreadPoolExecutor(2) as pool:
            for of_station in gauged_series(standing, run.settings):
                parts = []
                for rows in pool.map(update, of_station):
                    parts += [rows.pop("daily_estimates")] if "daily_estimates" in rows else []
                    for name, frame in rows.items():
                        small.setdefault(name, []).append(frame)
                if parts:
                    yield pa.Table.from_pandas(pd.concat(parts), preserve_index=False)

    with history.store.drafting():
        history.store.write({"daily_estimates": estimates()})
        if count := len(small.get("daily_fits", ())):
            say(f"Updated the daily estimates of {counted(count, 'series', 'series')}")
        for name, frame in _gone(fits, seen if is_wanted else set(), load_fits, seen):
            small.setdefault(name, []).append(frame)
        if small:
            history.store.write({name: pd.concat(frames) for name, frames in small.items()})
            history.store.land("estimates")
    for station in sorted({*run.settings.flow.gauges, *run.settings.flow.factors} - {station for station, _ in seen}):
        say(f"[flow] names {station}, which has no samples to estimate from, or no gauge", logging.WARNING)
    return sorted(problems)


def _row(fit: DailyFit | LoadFit) -> pd.DataFrame:
    return pd.DataFrame([asdict(fit)], dtype=object)


def _gone(
    fits: Mapping[_Key, DailyFit], estimated: set[_Key], load_fits: Mapping[_Key, LoadFit], seen: set[_Key]
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Rows that take back the results of a series whose samples or gauge were withdrawn."""
    for key in (key for key, fit in fits.items() if fit.inputs_fingerprint and key not in estimated):
        yield "daily_fits", _row(void_fit(*key, None, None))
    for key in (key for key, fit in load_fits.items() if fit.inputs_fingerprint and key not in seen):
        yield "load_fits", _row(LoadFit(*key, ""))
