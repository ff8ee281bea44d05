"""Every published table that is worked out from the samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from riverwq.assessment.completeness import completeness
from riverwq.assessment.index import index_tables, like_for_like
from riverwq.assessment.irrigation import irrigation
from riverwq.assessment.reaches import reach_changes
from riverwq.assessment.sample_checks import sample_checks
from riverwq.assessment.statistics.tables import statistics_tables
from riverwq.limits.results import Results
from riverwq.limits.tables import judge_limits
from schemas.settings import Settings


@dataclass(frozen=True)
class Record:
    """All that stands."""

    samples: pd.DataFrame  # as in riverwq.samples, with their WQI
    measurements: pd.DataFrame  # `sample` (a row of those), `parameter`, `value` and `bound` (-1 for <, 1 for >)
    held: pd.DataFrame  # the station, parameter and time of each result in quarantine
    stations: pd.DataFrame


def assessment_tables(
    record: Record, estimates: pd.DataFrame, settings: Settings, month: date
) -> Iterator[tuple[str, pd.DataFrame]]:
    """One at a time, so that each can be stored and let go. `estimates` are predictions of `wqi_partial`."""
    samples = record.samples
    results = Results(record.measurements, len(samples), settings.catalogue)
    judgement = judge_limits(samples, record.stations, results, settings)
    yield from judgement.tables.items()
    if samples.empty:
        return
    yield "samples", samples
    yield from index_tables(samples, judgement.breaches, estimates, settings.wqi)
    del judgement, results
    yield "sample_checks", sample_checks(samples)
    yield "irrigation", irrigation(samples)
    comparable = like_for_like(samples, record.measurements, settings.wqi)
    yield "reach_changes", reach_changes(comparable, record.stations)
    yield "completeness", completeness(samples, month)
    tables = statistics_tables(_dated(record, comparable["wqi"]), _with_the_index(record.held, settings))
    yield "trends", tables["trends"]
    yield "recent_trends", tables["recent_trends"]
    held = record.held.groupby(["station_id", "parameter", record.held["sampled_at"].dt.year.rename("year")]).size()
    statistics = tables["station_statistics"].query("parameter != 'wqi'")
    yield "station_statistics", statistics.join(held.rename("held"), on=held.index.names).fillna({"held": 0})


def _with_the_index(held: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A sample with a held result of the index has no index either."""
    codes = [code for profile in settings.wqi.in_use.values() for code in profile]
    return pd.concat([held, held[held["parameter"].isin(codes)].assign(parameter="wqi").drop_duplicates()])


def _dated(record: Record, wqi: pd.Series) -> pd.DataFrame:
    """Each measurement with its station and time, and the index as one more parameter."""
    measurements, indexed = record.measurements, np.flatnonzero(wqi.notna())
    parameters, stations = measurements["parameter"].array, pd.Categorical(record.samples["station_id"])
    sample = np.append(measurements["sample"], indexed.astype(np.int32))
    codes = np.append(parameters.codes, np.full(len(indexed), len(parameters.categories), np.int32))
    columns = {
        "station_id": stations.take(sample),
        "parameter": pd.Categorical.from_codes(codes, [*parameters.categories, "wqi"], validate=False),
        "sampled_at": record.samples["sampled_at"].to_numpy()[sample],
        "value": np.append(measurements["value"], wqi.iloc[indexed]),
        "bound": np.append(measurements["bound"], np.zeros(len(indexed), np.int8)),
    }
    return pd.DataFrame(columns, copy=False)
