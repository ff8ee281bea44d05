import numpy as np
import pandas as pd
import pymannkendall
import pytest
from test_statistics import reference, results_of

from riverwq.assessment.statistics.kendall import kendall_score
from riverwq.assessment.statistics.seasons import season_grid
from riverwq.assessment.statistics.series import sort_series
from riverwq.assessment.statistics.simulation import NOTHING_HELD, as_results, percent_significant, simulate
from riverwq.assessment.statistics.slopes import pair_slopes, slope_and_limits
from riverwq.assessment.statistics.tables import statistics_tables, trend_tables


def trend_of(results, held=NOTHING_HELD):
    (row,) = trend_tables(results, held)["trends"].itertuples()
    return row


def monthly_grid(results):
    ordered = sort_series(results).results
    first, last = (int(month) // 12 for month in ordered["month"][[0, -1]])
    return season_grid(ordered, 12 * first, 1, 12 * (last - first + 1))


def network(**dates):
    """Each station rises steadily."""
    frames = [results_of(range(len(when)), when, station) for station, when in dates.items()]
    return pd.concat(frames).astype({"station_id": "category"})


@pytest.mark.parametrize(
    ("name", "score", "plain", "corrected", "p_value", "slope"),
    [
        ("brandywine_ec", 441, 5913, 25468.33, 0.005832, 4.645),
        ("choptank_nitrate", 1254, 33848.67, 98854.67, 0.0000674, 0.01256),
    ],
)
def test_the_figures_of_r_are_matched(name, score, plain, corrected, p_value, slope):
    found, (low, high, _) = trend_of(reference(name)), monthly_grid(reference(name))
    assert (found.score, found.variance) == pytest.approx((score, corrected), abs=0.005)
    assert kendall_score(low, high, 12)[1] == pytest.approx(plain, abs=0.005)
    assert (found.p_value, found.slope_per_year) == pytest.approx((p_value, slope), rel=5e-4)
    assert (found.trend, found.confidence_words) == ("rising", "very likely rising")


def test_the_slopes_limits_match_r_on_the_plain_variance():
    slopes = pair_slopes(*monthly_grid(reference("brandywine_ec")), 12, 1)
    assert slope_and_limits(slopes, 1, 5913.0)[1:] == pytest.approx((3.4, 5.545), abs=5e-4)


def test_heavy_censoring_gets_the_akritas_theil_sen_slope():
    found = trend_of(reference("arkansas_ammonia"))
    assert (found.score, found.trend) == (-546, "falling")
    assert found.slope_per_year == pytest.approx(-0.00208, rel=0.005)
    assert found.slope_lower_90 < found.slope_per_year < found.slope_upper_90 < 0


def test_the_plain_variance_under_censoring_is_that_of_shuffled_years():
    low, high, _ = monthly_grid(reference("arkansas_ammonia"))
    rng, cells = np.random.default_rng(0), np.arange(len(low)).reshape(-1, 12)
    orders = (rng.permuted(cells, axis=0).ravel() for _ in range(10_000))
    scores = [kendall_score(low[order], high[order], 12)[0] for order in orders]
    assert kendall_score(low, high, 12)[1] == pytest.approx(np.var(scores), rel=0.04)


@pytest.mark.parametrize("slope", [0.004, -0.02])
def test_trends_agree_with_pymannkendall(slope):
    months = np.arange(120)
    values = 20 + slope * months + 3 * np.sin(months * np.pi / 6) + np.random.default_rng(1).normal(size=120)
    ours, theirs = trend_of(results_of(values.round(1))), pymannkendall.seasonal_test(values.round(1))
    assert (ours.score, ours.slope_per_year, ours.kendall_tau) == pytest.approx((theirs.s, theirs.slope, theirs.Tau))
    assert trend_of(results_of(values)).variance == pytest.approx(pymannkendall.correlated_seasonal_test(values).var_s)


def test_sens_slope_is_per_year_of_real_time():
    dates = [f"{2000 + year}-06-15" for year in (0, 1, 2, 10, 11)]
    assert trend_of(results_of([10, 11, 12, 20, 21], dates)).slope_per_year == pytest.approx(1)


@pytest.mark.parametrize(
    ("earlier", "later", "sign"),
    [
        *(("<0.1", "<0.01", 0), ("<1", 0.5, 0), ("<1", 1, 1), (2, "<1", -1), ("<", 5, 0)),
        *((">9", ">20", 0), (">9", 20, 0), (9, ">9", 1), (">9", "<1", -1), (-2, 0, 1)),
    ],
)
def test_a_pair_scores_only_if_its_order_is_certain(earlier, later, sign):
    low, high, _ = monthly_grid(results_of([earlier] * 12 + [later] * 12))
    assert kendall_score(low, high, 12)[0] == 12 * sign


def test_a_better_detection_limit_is_no_trend():
    found = trend_of(results_of(["<0.1"] * 12 + ["<0.01"] * 12))
    assert (found.trend, found.p_value, found.confidence_words) == ("no trend", 1, "indeterminate")
    assert np.isnan(found.slope_per_year)
    assert "Too few" in found.note


def test_one_high_limit_does_not_erase_a_trend():
    assert trend_of(results_of([*range(60), "<500", *range(61, 144)])).trend == "rising"


@pytest.mark.parametrize(
    ("values", "expected"), [([1, 9, 2], (2, 2)), (["<1", 3], (-np.inf, 2)), (["<5", 1, 3], (1, 3)), (["<", 4], (4, 4))]
)
def test_several_results_in_a_season_give_the_range_of_their_median(values, expected):
    low, high, _ = monthly_grid(results_of(values, ["2000-01-10"] * len(values)))
    assert (low[0], high[0]) == expected


def test_rounding_errors_are_no_trend():
    assert trend_of(results_of([0.3] * 60 + [0.1 + 0.2] * 60)).score == 0


def test_rarer_visits_are_compared_by_quarter():
    dates = [f"{2000 + year}-{month + year % 3:02}-01" for year in range(6) for month in (1, 4, 7, 10)]
    assert trend_of(results_of(range(24), dates)).pairs == 4 * 15


def test_a_direction_never_stands_beside_a_slope_of_zero():
    found = trend_of(results_of([7.1] * 200 + [7.0] * 40))
    assert found.trend == "falling"
    assert found.slope_lower_90 <= found.slope_per_year < 0
    assert "interpolated" in found.note


def test_a_recent_trend_needs_results_throughout_its_period():
    months = pd.date_range("2000-01-01", "2024-02-01", freq="MS")
    results = network(
        open=months, late=months[:-3], closed=months[:-30], young=months[-72:], paused=months.delete(slice(-100, -64))
    )
    recent = trend_tables(results, NOTHING_HELD)["recent_trends"]
    periods = recent.groupby("station_id")["years"].agg(list).to_dict()
    assert periods == {"open": [5, 10, 15], "late": [5, 10, 15], "young": [5], "paused": [5, 10, 15]}
    assert list(recent.query("station_id == 'open'")["pairs"]) == [12 * 10, 12 * 45, 12 * 105]


def test_a_series_with_much_held_says_so_and_has_no_figures():
    results = results_of(range(240))
    held = results[:100].astype({"station_id": "str", "parameter": "str"})
    tables = trend_tables(results[100:], pd.concat([held, held.assign(station_id="B")]))
    assert list(tables["trends"]["note"]) == [
        f"Not tested: 100 of {total} results are held in quarantine." for total in (240, 100)
    ]
    assert tables["trends"][["p_value", "slope_per_year", "confidence_words"]].isna().all(axis=None)
    assert tables["recent_trends"][["years", "trend"]].values.tolist() == [
        [5, "rising"],
        [10, "rising"],
        [15, "no trend"],
    ]
    assert trend_of(results[10:], held[:10]).trend == "rising"


@pytest.mark.parametrize("years", [5, 15])
@pytest.mark.parametrize("correlation", [0, 0.3, 0.6])
@pytest.mark.parametrize("has_non_detects", [False, True])
def test_few_trend_free_series_are_significant(years, correlation, has_non_detects):
    assert 1 < percent_significant(as_results(simulate(3000, years, correlation), has_non_detects)) <= 7


def test_a_real_trend_is_found():
    assert percent_significant(as_results(simulate(300, 15, 0.3, rise=1), has_non_detects=True)) > 60


def test_row_order_does_not_matter():
    results = as_results(simulate(700, 15, 0.3), has_non_detects=True)
    ordered, shuffled = (
        statistics_tables(rows, NOTHING_HELD) for rows in (results, results.sample(frac=1, random_state=0))
    )
    for name, table in ordered.items():
        pd.testing.assert_frame_equal(table, shuffled[name])


def test_extreme_series():
    days = pd.date_range("2000", "2012")
    assert trend_of(results_of(range(len(days)), days)).slope_per_year == pytest.approx(365.25, rel=1e-3)
    assert trend_of(results_of(range(12 * 150))).slope_per_year == pytest.approx(12)
    equal = trend_of(results_of([5] * 180))
    assert (equal.trend, equal.slope_per_year, equal.p_value) == ("no trend", 0, 1)
    usual = trend_tables(results_of(range(180)), NOTHING_HELD)
    for values in ([], [1], ["<"] * 180):
        for name, table in trend_tables(results_of(values), NOTHING_HELD).items():
            assert table.empty
            assert table.dtypes.equals(usual[name].dtypes)
