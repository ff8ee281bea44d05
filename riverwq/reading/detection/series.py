"""Which results are a logger's or a gauge's record, and not a visit's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riverwq.reading.cells.column import Cells
from riverwq.reading.plan import Label, Results
from riverwq.reading.readings import SET_ASIDE, Verdict
from riverwq.reading.table import Table
from schemas.sources import Source

LEAST_STEPS = 24
_REGULAR_SHARE = 0.8
_OCCASIONAL = 0.2  # of the rows of a record: a result on fewer is a sample's
_STATIONS_JUDGED = 20
_DAY = np.timedelta64(1, "D")
_TOO_OFTEN_FOR_BOTTLES = np.timedelta64(10, "m")


def is_regular(stations: np.ndarray, times: np.ndarray, longest: np.timedelta64 = _DAY) -> bool:
    """Whether the stations are read at one fixed step, for at least 24 steps each."""
    judged = (stations < stations.min(initial=0) + np.int64(_STATIONS_JUDGED)) & ~np.isnat(times)
    stations, times = stations[judged], times[judged]
    if len(times) <= LEAST_STEPS:
        return False
    order = np.lexsort((times, stations))
    gaps = np.diff(times[order].astype("datetime64[m]"))[np.diff(stations[order]) == 0]
    steps, counts = np.unique(gaps[gaps > np.timedelta64(0, "s")], return_counts=True)
    is_long_enough = counts.max(initial=0) >= LEAST_STEPS * len(np.unique(stations))
    return bool(is_long_enough and steps[counts.argmax()] <= longest and counts.max() >= _REGULAR_SHARE * counts.sum())


def with_series(
    table: Table, columns: Sequence[Results], stations: Cells, times: np.ndarray, source: Source, is_known: bool
) -> list[Results]:
    """`is_known` says that these stations' earlier files were series, so that a short file is one too."""

    def is_regular_label(results: Results, place: int) -> bool:
        rows = _rows(table, results, place, source)
        return is_regular(stations.codes[rows], times[rows])

    of_lab = [(one, place) for one in columns for place, label in enumerate(one.labels) if _is_of_a_lab(label)]
    is_known = is_known and not of_lab  # beside a lab's results, only the file's own steps can show a record
    most = max((label.count for one in columns for label in one.labels), default=0)
    is_a_record = is_all_sensors = False
    if source.series is None and (is_known or is_regular(stations.codes, times)):
        # Where a lab's results come at every step too, these are daily samples.
        is_all_sensors = is_regular(stations.codes, times, _TOO_OFTEN_FOR_BOTTLES)
        is_a_record = is_all_sensors or not any(is_regular_label(*label) for label in of_lab)

    def judged(results: Results, place: int, label: Label) -> Label:
        is_of_a_sensor = is_all_sensors or not _is_of_a_lab(label)
        is_recorded = (
            is_a_record
            and is_of_a_sensor
            and ((is_known and label.count >= _OCCASIONAL * most) or is_regular_label(results, place))
        )
        label = replace(label, is_series=bool(source.series or is_recorded))
        if label.statistic in (("", "mean", "minimum", "maximum") if label.is_series else ("", "mean")):
            return label
        aside = Verdict(SET_ASIDE, "statistic", f"it is a statistic ({label.statistic}), and not one result")
        return replace(label, verdict=aside)

    return [
        replace(results, labels=tuple(judged(results, place, label) for place, label in enumerate(results.labels)))
        for results in columns
    ]


def _is_of_a_lab(label: Label) -> bool:
    parameter = label.conversion.parameter
    return bool(label.count) and parameter.is_catalogued and not (parameter.sensor or parameter.is_own)


def _rows(table: Table, results: Results, place: int, source: Source) -> np.ndarray:
    codes, _ = table.labels(results.position, results.label_columns, source)
    return np.flatnonzero((codes == place) & table.columns[results.position].is_filled)
