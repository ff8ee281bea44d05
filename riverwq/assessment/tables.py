"""Every published table that is worked out from the samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import pandas as pd

from riverwq.assessment.completeness import completeness
from riverwq.assessment.index import index_tables, like_for_like
from riverwq.assessment.irrigation import irrigation
from riverwq.assessment.reaches import reach_changes
from riverwq.assessment.sample_checks import sample_checks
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
    yield "reach_changes", reach_changes(samples.assign(wqi=comparable), record.stations)
    yield "completeness", completeness(samples, month)
