import numpy as np
import pandas as pd
import pytest
from helpers import river, shared
from sklearn import ensemble, gaussian_process
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from riverwq import models
from riverwq.chemistry import ec_from_ions, ion_balance
from riverwq.models import AdditiveRegressor, CommitteeRegressor, ForestRegressor, IonChemistryRegressor, M5PRegressor
from riverwq.models.trees import Grower

X, Y = make_friedman1(900, 6, noise=0.5, random_state=0)
TRAIN, TEST = slice(600), slice(600, None)
ESTIMATORS = [
    M5PRegressor(),
    ForestRegressor(10),
    CommitteeRegressor(bootstrap=True),
    CommitteeRegressor(ForestRegressor(5), 3, subspace=0.8),
    AdditiveRegressor(),
    models.MedianBoostingRegressor(30),
    models.AdaBoostR2Regressor(10),
    models.ELMRegressor(60),
    models.MaternProcessRegressor(tuning_rows=60),
    IonChemistryRegressor(),
]


def error(estimator):
    return rmse(Y[TEST], estimator.fit(X[TRAIN], Y[TRAIN]).predict(X[TEST]))


def reference(name):
    train, test = (pd.read_csv(shared(f"reference/{name}_{part}.csv")) for part in ("train", "test"))
    return train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1]


@pytest.mark.filterwarnings("ignore:no column of X is named")
@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_every_exported_estimator_is_checked():
    assert {type(estimator).__name__ for estimator in ESTIMATORS} == set(models.__all__)


@pytest.mark.parametrize("name", ["choptank", "missouri", "friedman"])
def test_m5p_is_within_five_percent_of_weka(name):
    X_train, y_train, X_test, y_test = reference(name)
    weka = pd.read_csv(shared(f"reference/weka_m5p_{name}.csv"))["m5p"]
    assert rmse(y_test, M5PRegressor().fit(X_train, y_train).predict(X_test)) <= 1.05 * rmse(y_test, weka)


def test_m5p_prunes_a_plane_to_one_exact_leaf():
    model = M5PRegressor().fit(X, 3 + 2 * X[:, 0] - X[:, 1])
    assert model.describe() == "y = 3 + 2 * x0 - 1 * x1  [900 rows]"


def test_m5p_finds_a_break_and_smooths_across_it():
    x = np.linspace(0, 1, 200)[:, None]
    y = np.where(x[:, 0] > 0.5, 10 + x[:, 0], x[:, 0])
    plain = M5PRegressor(smoothing=0, min_deviation=0.01).fit(x, y)
    assert plain.n_leaves_ == 2
    np.testing.assert_allclose(plain.predict(x), y, atol=1e-9)
    root = np.polyval(np.polyfit(x[:, 0], y, 1), x[:, 0])
    np.testing.assert_allclose(M5PRegressor(min_deviation=0.01).fit(x, y).predict(x), (100 * y + 15 * root) / 115)


def test_m5p_takes_missing_inputs():
    holed = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    assert rmse(Y, M5PRegressor().fit(holed, Y).predict(holed)) < 0.6 * Y.std()


def test_the_grower_makes_the_tree_that_scikit_learn_makes():
    tree = Grower(X, np.random.default_rng(0)).grow(Y, max_depth=5)
    np.testing.assert_allclose(tree.predict(X, np.ravel), DecisionTreeRegressor(max_depth=5).fit(X, Y).predict(X))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ForestRegressor(random_state=0), ensemble.RandomForestRegressor(max_features=3, random_state=0)),
        (
            models.MedianBoostingRegressor(200),
            ensemble.GradientBoostingRegressor(
                loss="absolute_error", n_estimators=200, learning_rate=0.2, min_samples_split=3, random_state=0
            ),
        ),
        (
            models.AdaBoostR2Regressor(100, random_state=0),
            ensemble.AdaBoostRegressor(n_estimators=100, learning_rate=1.5, loss="square", random_state=0),
        ),
    ],
)
def test_ensembles_are_as_accurate_as_scikit_learns(ours, theirs):
    assert error(ours) == pytest.approx(error(theirs), rel=0.1)


def test_the_process_is_scikit_learns_under_the_same_kernel():
    ours = models.MaternProcessRegressor(0.01, random_state=0).fit(X[TRAIN], Y[TRAIN])
    kernel = ours.amplitude_ * gaussian_process.kernels.Matern(ours.length_scale_, nu=2.5)
    theirs = gaussian_process.GaussianProcessRegressor(kernel, alpha=0.01, optimizer=None, normalize_y=True)
    np.testing.assert_allclose(ours.predict(X[TEST]), theirs.fit(X[TRAIN], Y[TRAIN]).predict(X[TEST]), rtol=1e-6)


def test_hybrids_have_distinct_members():
    committee = CommitteeRegressor(M5PRegressor(max_features=0.5), random_state=0).fit(X, Y)
    assert len({member.describe() for member in committee.estimators_}) > 5
    assert {len(inputs) for inputs in CommitteeRegressor(subspace=0.5).fit(X, Y).inputs_} == {3}


def test_additive_forests_fit_their_training_part_almost_exactly():
    assert rmse(Y, AdditiveRegressor(ForestRegressor(20), random_state=0).fit(X, Y).predict(X)) < 0.01


def test_a_parameter_out_of_range_is_named():
    with pytest.raises(ValueError, match="min_samples_split must be at least 2"):
        M5PRegressor(min_samples_split=0).fit(X, Y)


def test_the_ions_give_the_conductivity_of_standard_potassium_chloride():
    solution = pd.DataFrame([dict.fromkeys(["ca", "mg", "na", "hco3", "so4"], 0.0) | {"k": 390.98, "cl": 354.53}])
    assert ec_from_ions(solution)[0] == pytest.approx(1413, rel=0.01)
    assert ion_balance(solution)[0] == pytest.approx(0, abs=1e-6)


def test_the_chemistry_model_shrugs_off_slips_and_fills_gaps():
    samples = river()
    inputs, slipped = samples.drop(columns=["station", "date", "ec"]), samples["ec"].mask(samples.index % 20 == 0, 5)
    model = IonChemistryRegressor().fit(inputs, slipped)
    assert np.abs(model.predict(inputs) / samples["ec"] - 1).mean() < 0.02
    assert np.abs(model.predict(inputs.assign(so4=np.nan, tds=np.nan)) / samples["ec"] - 1).mean() < 0.03
