from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from gauges import generated, reference, reference_samples, sampled
from numpy.testing import assert_allclose
from scipy import optimize, stats

from riverwq.flow.discharge import hydrograph
from riverwq.models import WRTDS, WRTDSKalman
from riverwq.models.tobit import normal_tail
from schemas.errors import TooLittleDataError

RIVERS = ["choptank_nitrate", "arkansas_ammonia"]
DISCHARGE, TRUTH = generated()


@pytest.mark.parametrize(("river", "bias"), [(RIVERS[0], -0.02498), (RIVERS[1], 0.08369)])
def test_leave_one_out_and_water_years_are_egrets(river, bias):
    samples, years = reference_samples(river), reference(river, "out_water_years").set_index("water_year")
    model = WRTDS().fit(samples)
    assert_allclose(model.leave_one_out(samples).estimate, reference(river, "out_leave_one_out")["conc_hat"], rtol=1e-6)
    figures = model.water_years(samples)
    assert list(figures.index) == list(years.index)
    assert_allclose(figures, years[["conc", "flux_kg_day", "fn_conc", "fn_flux_kg_day"]], rtol=1e-6)
    assert model.flux_bias(samples) == pytest.approx(bias, abs=1e-5)


@pytest.mark.parametrize("river", RIVERS)
def test_kalman_loads_are_within_two_percent_of_egrets(river):
    samples = reference_samples(river)
    daily = pd.Series(WRTDSKalman().fit(samples).predict(samples).estimate * samples.flow.discharge * 86.4)
    expected = reference(river, "out_water_years")["kalman_flux_kg_day"]
    assert_allclose(daily.groupby(samples.flow.water_years).mean(), expected, rtol=0.02)


def test_a_power_law_is_found_exactly():
    samples = sampled(DISCHARGE, 50 * DISCHARGE**-0.5)
    assert_allclose(WRTDS().fit(samples).leave_one_out(samples).estimate, samples.value, rtol=1e-5)


def test_a_fit_with_bounds_on_both_sides_is_the_most_likely_one():
    samples = sampled(DISCHARGE, TRUTH, limit=TRUTH.quantile(0.25), ceiling=TRUTH.quantile(0.9))
    years, flows = samples.flow.years[samples.day], samples.flow.log_discharge[samples.day]
    seasons = np.sin(2 * np.pi * years), np.cos(2 * np.pi * years)
    inputs = np.column_stack([np.ones(len(years)), years - years[0], flows, *seasons])

    def cost(guess):
        z = (np.log(samples.value) - inputs @ guess[:5]) / np.exp(guess[5])
        each = np.where(samples.side == 0, stats.norm.logpdf(z) - guess[5], stats.norm.logcdf(-samples.side * z))
        return -each[1:].sum()

    best = optimize.minimize(cost, [6, 0, -0.4, 0, 0, -2]).x
    unweighted = WRTDS(year_window=1e6, flow_window=1e6, season_window=1e6)
    fitted, deviation = unweighted.log_leave_one_out(samples)
    assert_allclose([fitted[0], deviation[0]], [inputs[0] @ best[:5], np.exp(best[5])], rtol=1e-4)


@pytest.mark.parametrize("z", [-200.0, -30.1, -29.9, 0.0, 9.0])
def test_the_normal_tail_holds_far_out(z):
    expected = stats.norm.logcdf(z)
    assert_allclose(normal_tail(z), [expected, np.exp(stats.norm.logpdf(z) - expected)], rtol=1e-6, atol=1e-15)


def test_kalman_is_the_mean_of_simulations_between_a_detect_and_a_non_detect():
    samples = sampled(DISCHARGE, TRUTH, every=7, limit=TRUTH.quantile(0.3))
    model = WRTDSKalman().fit(samples)
    first = np.flatnonzero((samples.side[:-1] == 0) & (samples.side[1:] == -1))[0]
    days = samples.day[first] + np.array([0, 5, 7])
    _, fitted, deviation = model.wrtds_.grid_.daily(model.wrtds_.tables_, samples.flow)[:, days]
    mean, spread = np.array(model.wrtds_.log_leave_one_out(samples))[:, first + 1]
    logs = np.log(samples.value[first : first + 2])
    drawn = stats.truncnorm(-np.inf, (logs[1] - mean) / spread, mean, spread).rvs(200_000, random_state=0)
    ends = (np.column_stack([np.full(len(drawn), logs[0]), drawn]) - fitted[::2]) / deviation[::2]
    correlation = 0.9 ** np.abs(days[:, None] - days)
    shares = np.linalg.solve(correlation[::2, ::2], correlation[1, ::2])
    z = np.random.default_rng(0).normal(ends @ shares, np.sqrt(1 - shares @ correlation[1, ::2]))
    expected = [samples.value[first], np.exp(fitted[1] + deviation[1] * z).mean(), np.exp(drawn).mean()]
    assert_allclose(model.predict(samples).estimate[days], expected, rtol=1e-3)


def test_normalised_figures_ignore_a_dry_year():
    discharge = DISCHARGE * np.where(hydrograph(DISCHARGE).water_years == 2006, 0.4, 1)
    samples = sampled(discharge, 50 * discharge**-0.5)
    years = WRTDS().fit(samples).water_years(samples)
    assert years["concentration"][2006] > 1.3 * years["concentration"].median()
    assert_allclose(years["normalised_concentration"], years["concentration"].mean(), rtol=2e-3)


def test_one_step_ahead_waits_for_enough_samples():
    samples = sampled(DISCHARGE, TRUTH)
    ahead = WRTDS().fit(samples).one_step_ahead(samples).estimate
    assert np.isnan(ahead[:100]).all()
    assert np.isfinite(ahead[105:]).all()


def test_too_few_samples_or_detects_are_refused_unless_the_minima_are_lowered():
    samples = sampled(DISCHARGE, TRUTH)
    with pytest.raises(TooLittleDataError, match="there are 100 and 100"):
        WRTDS().fit(samples.take(slice(100)))
    with pytest.raises(TooLittleDataError, match="there are 146 and 50"):
        WRTDS().fit(replace(samples, side=-(np.arange(len(samples)) >= 50).astype(int)))
    assert np.isfinite(WRTDS(min_samples=40, min_detects=20).fit(samples.take(slice(60))).tables_).all()
