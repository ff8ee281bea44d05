import numpy as np
import pandas as pd
import pytest
from helpers import shared

from riverwq.assessment.statistics.ordering import select
from riverwq.assessment.statistics.series import sort_series
from riverwq.assessment.statistics.tables import station_statistics
from riverwq.assessment.statistics.yearly import SUMMARY, summaries


def results_of(values, dates=None, station="A", parameter="no3"):
    """Monthly from 2000 unless told. A value may be text, such as "<0.1", or "<" for a non-detect with no limit."""
    texts = pd.Series([str(value) for value in values], dtype="str")
    dates = pd.date_range("2000-01-01", periods=len(texts), freq="MS") if dates is None else dates
    columns = {
        "station_id": station,
        "parameter": parameter,
        "sampled_at": np.array(dates, "datetime64[us]"),
        "value": [float(text.lstrip("<>") or "nan") for text in texts],
        "bound": texts.str.startswith(">").astype("int8") - texts.str.startswith("<").astype("int8"),
    }
    return pd.DataFrame(columns).astype({"station_id": "category", "parameter": "category", "value": float})


def reference(name):
    rows = pd.read_csv(shared(f"reference/trends/{name}_monthly.csv"), dtype=str).fillna("")
    return results_of(rows["remark"] + rows["value"], rows["date"].tolist())


def test_kaplan_meier_gives_nadas_figures_on_the_arkansas():
    series = sort_series(reference("arkansas_ammonia"))
    found = summaries(series.results, series.edges).iloc[0]
    assert list(found[["mean", "median"]]) == pytest.approx([0.037575, 0.032], abs=5e-7)


def test_without_non_detects_the_statistics_are_the_ordinary_ones_in_any_row_order():
    rng, count = np.random.default_rng(0), 5000
    dates = np.datetime64("1967-01-01") + rng.integers(2000, size=count)
    results = results_of(rng.normal(size=count), dates, rng.choice(["A", "B"], count), rng.choice(["cl", "ph"], count))
    groups = results.groupby(["station_id", "parameter", results["sampled_at"].dt.year])["value"]
    expected = groups.describe(percentiles=[0.1, 0.5, 0.9])[["count", "mean", "50%", "10%", "90%", "min", "max"]]
    found = station_statistics(results).set_index(["station_id", "parameter", "year"])
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found.drop(columns=["non_detects", "above_range"]), expected)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3], [1, 0, 0, 3, 3, 3, 3, 3, 3]),
        (["<1", "<1", "<1", 5], [4, 3, 0, 2, None, None, 5, None, 5]),
        (["<1", 1, 3, 5], [4, 1, 0, 2.5, 1, None, 5, None, 5]),
        (["<9", 1, 2, 3], [4, 1, 0, 2, 2, 1, 3, None, 3]),
        (["<", 2, 4, 6], [4, 1, 0, 3.5, 2, None, 6, None, 6]),
        (["<1", "<2", "<"], [3, 3, 0, None, None, None, None, None, None]),
        ([1, 2, ">9"], [3, 0, 1, 4, 2, 1.2, None, 1, None]),
    ],
)
def test_a_figure_among_censored_results_is_left_empty(values, expected):
    found = station_statistics(results_of(values))[SUMMARY].iloc[0]
    np.testing.assert_allclose(found, np.array(expected, float))


def test_no_results_give_an_empty_table_of_the_same_types():
    empty = station_statistics(results_of([]))
    assert empty.empty
    assert empty.dtypes.equals(station_statistics(results_of([1])).dtypes)


def test_selection_agrees_with_a_sort():
    rng = np.random.default_rng(0)
    for size in range(1, 300):
        values = rng.choice([-np.inf, np.inf, *rng.normal(size=rng.integers(1, 100))], size)
        places, expected = np.sort(rng.integers(size, size=6)), np.sort(values)
        select(values, places)
        assert list(values[places]) == list(expected[places])
