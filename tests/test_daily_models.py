import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from gauges import generated, reference_samples, sampled
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime

from riverwq.models import WRTDS, FlowProcess, WRTDSKalman
from riverwq.models.conditioning import condition
from riverwq.models.flow_kernel import PRIOR_MEAN, Days, Kernel
from schemas.errors import TooLittleDataError

DISCHARGE, TRUTH = generated()
SAMPLES = sampled(DISCHARGE, TRUTH)
each_model = pytest.mark.parametrize("kind", [WRTDS, WRTDSKalman, FlowProcess])


@pytest.fixture(scope="module")
def process():
    return FlowProcess().fit(SAMPLES)


def error(estimates, truth):
    return np.abs(estimates.estimate - np.asarray(truth)).mean()


def coverage(estimates, truth):
    return ((estimates.lower_90 <= truth) & (truth <= estimates.upper_90)).mean()


def changed(samples, rows, factor):
    value = samples.value.copy()
    value[rows] *= factor
    return replace(samples, value=value)


@each_model
def test_estimates_follow_the_truth_and_intervals_hold_it(kind):
    model = kind().fit(SAMPLES)
    estimates = model.predict(SAMPLES)
    assert error(estimates, TRUTH) < 0.065 * TRUTH.mean()
    assert 0.82 < coverage(estimates, TRUTH) < 0.96
    assert_allclose(model.predict(SAMPLES, 4000), estimates.take(slice(4000, None)), rtol=1e-4)


@each_model
def test_one_step_ahead_sees_neither_its_own_day_nor_later_ones(kind):
    twice = SAMPLES.take(np.repeat(np.arange(len(SAMPLES)), 2))
    model = kind().fit(twice)
    before, after = (model.one_step_ahead(one).estimate for one in (twice, changed(twice, slice(260, None), 1.1)))
    assert_allclose(after[:262], before[:262], rtol=1e-7)
    assert after[264] > before[264]


@each_model
def test_leave_one_out_does_not_see_its_sample(kind):
    model = kind().fit(SAMPLES)
    before, after = (model.leave_one_out(one).estimate[70] for one in (SAMPLES, changed(SAMPLES, 70, 1.5)))
    assert after == pytest.approx(before, rel=0.02 if kind is FlowProcess else 1e-3)  # its verdicts on outliers shift


@each_model
@pytest.mark.parametrize("constant", ["discharge", "value"])
def test_what_never_varies_is_no_crash(kind, constant):
    samples = sampled(DISCHARGE * 0 + 5, TRUTH) if constant == "discharge" else sampled(DISCHARGE, TRUTH * 0 + 7)
    estimates = np.array(kind().fit(samples).predict(samples))
    assert (estimates > samples.value.min() / 2).all()
    assert (estimates < samples.value.max() * 2).all()


@pytest.mark.parametrize("river", ["trenton_ec", "brandywine_ec"])
def test_the_process_beats_kalman_at_real_samples(river):
    samples = reference_samples(river)
    ours, kalman = (kind().fit(samples).leave_one_out(samples) for kind in (FlowProcess, WRTDSKalman))
    assert error(ours, samples.value) < 0.85 * error(kalman, samples.value)
    assert 0.85 < coverage(ours, samples.value) < 0.95


def test_three_years_of_samples_serve_the_year_after():
    samples, year = SAMPLES.take(slice(36)), slice(1096, 1461)
    estimates = FlowProcess().fit(samples).predict(samples).take(year)
    assert error(estimates, TRUTH[year]) < 0.08 * TRUTH.mean()
    assert coverage(estimates, TRUTH[year]) > 0.8
    with pytest.raises(TooLittleDataError, match="there are 19 and 19"):
        FlowProcess().fit(samples.take(slice(19)))


def test_a_restored_process_takes_in_a_new_sample(process):
    restored = FlowProcess.restored(json.loads(json.dumps(process.state_)))
    assert_array_equal(restored.predict(SAMPLES), process.predict(SAMPLES))
    day = SAMPLES.day[-1] + 1
    assert restored.predict(changed(SAMPLES, -1, 1.1)).estimate[day] > 1.02 * process.predict(SAMPLES).estimate[day]


def test_one_step_ahead_is_the_daily_estimate_from_the_earlier_samples(process):
    live = process.predict(SAMPLES.take(slice(100))).take(SAMPLES.day[100])
    assert_allclose(process.one_step_ahead(SAMPLES).take(100), live, rtol=1e-3)


def test_non_detects_teach_more_than_their_limit_would():
    samples = sampled(DISCHARGE, TRUTH, limit=(limit := TRUTH.quantile(0.4)))
    as_values = replace(samples, side=np.zeros(len(samples), int))
    censored, naive = (FlowProcess().fit(one).predict(one) for one in (samples, as_values))
    assert error(censored, TRUTH) < 0.7 * error(naive, TRUTH)
    assert (censored.upper_90[samples.day[samples.side < 0]] <= limit).all()


def test_limits_far_above_the_values_do_no_harm():
    is_hidden = np.arange(len(SAMPLES)) % 3 == 0
    samples = replace(changed(SAMPLES, is_hidden, 1000), side=-is_hidden.astype(int))
    hidden, dropped = (FlowProcess().fit(one).predict(one) for one in (samples, SAMPLES.take(~is_hidden)))
    assert error(hidden, TRUTH) < 1.1 * error(dropped, TRUTH)


def test_a_hundredfold_slip_moves_the_next_day_little(process):
    day = SAMPLES.day[70] + 1
    assert process.predict(changed(SAMPLES, 70, 100)).estimate[day] < 1.3 * process.predict(SAMPLES).estimate[day]


def test_a_record_of_many_stretches_is_estimated_throughout(process):
    dense = sampled(DISCHARGE, TRUTH, every=4)
    assert len(dense) > 1000
    estimates = process.predict(dense)
    assert error(estimates, TRUTH) < 0.7 * error(process.predict(SAMPLES), TRUTH)
    assert error(process.leave_one_out(dense), dense.value) < error(process.one_step_ahead(dense), dense.value)


def test_left_out_moments_are_those_of_a_refit():
    covariance, _ = Kernel(PRIOR_MEAN).among(Days.of(SAMPLES.flow).take(SAMPLES.day[:30]))
    values = np.log(SAMPLES.value[:30]) - 5
    shares = np.linalg.solve(covariance[1:, 1:], covariance[0, 1:])
    mean, variance = condition(covariance, values, SAMPLES.side[:30], np.inf).left_out()
    assert_allclose([mean[0], variance[0]], [shares @ values[1:], covariance[0, 0] - shares @ covariance[0, 1:]])


def test_the_kernels_gradient_is_its_slope():
    rng, days = np.random.default_rng(0), Days.of(SAMPLES.flow).take(SAMPLES.day[:20])
    at, weights = PRIOR_MEAN + rng.normal(0, 0.1, len(PRIOR_MEAN)), np.cov(rng.normal(size=(20, 5)))
    numeric = approx_fprime(at, lambda near: np.vdot(weights, Kernel(near).among(days)[0]), 1e-6)
    assert_allclose(Kernel(at).among(days)[1](weights), numeric, rtol=1e-3, atol=1e-4)


def test_the_history_does_not_look_ahead():
    swapped = pd.Series(np.concatenate([DISCHARGE[:3000], DISCHARGE[:2999:-1]]), DISCHARGE.index)
    assert_allclose(sampled(swapped, TRUTH).flow.history[:3000], SAMPLES.flow.history[:3000], atol=1e-12)


def test_intervals_hold_where_most_samples_are_non_detects():
    samples = sampled(DISCHARGE, TRUTH, limit=TRUTH.quantile(0.85))
    assert coverage(FlowProcess().fit(samples).predict(samples), TRUTH) > 0.85
