"""How a study's report names parameters, metrics and models."""

from collections.abc import Iterable

from schemas.parameters import PARAMETERS, Catalogue

PART_TITLES = {"train": "training", "test": "test"}
METRIC_TITLES = {
    "rmse": "RMSE", "mae": "MAE", "nse": "NSE", "r2": "R²", "pbias": "PBIAS, %", "mare": "MARE", "mxare": "MXARE",
    "reliability": "Reliability, %",
}  # fmt: skip
STATISTIC_TITLES = {
    "mean": "mean", "min": "lowest", "max": "highest", "std": "standard deviation", "var": "variance", "range": "range",
}  # fmt: skip

_COMMON_TERMS = {
    "RMSE": "root mean square error; lower is better",
    "MAE": "mean absolute error; lower is better",
    "NSE": "Nash–Sutcliffe efficiency; 1 is perfect, and 0 is no better than the mean",
    "R²": "squared correlation of predicted and observed values; 1 is perfect",
}
EC_TERMS = {
    "EC": "electrical conductivity at 25 °C, a measure of salinity",
    "M5P": "model tree: a decision tree with a linear model (LM) in each leaf",
    "RF": "random forest",
    "BA": "bagging: the mean of models fitted to resamples of the data",
    "RS": "random subspace: the mean of models that each get some of the inputs",
    "RC": "random committee: the mean of models with different random seeds",
    "AR": "additive regression: each model is fitted to the errors of those before it",
    **_COMMON_TERMS,
    "PBIAS": "percent bias; positive when predictions are too low",
}
WQI_TERMS = {
    "WQI": "water quality index, in points; higher means worse water",
    "AB": "adaptive boosting (AdaBoost)",
    "ANN": "artificial neural network",
    "DTR": "decision tree regression",
    "ELM": "extreme learning machine",
    "GBR": "gradient boosting regression",
    "GP": "Gaussian process",
    "KNN": "k nearest neighbours",
    "RF": "random forest",
    "SVR": "support vector regression",
    "XGBR": "extreme gradient boosting regression (XGBoost)",
    **_COMMON_TERMS,
    "MARE": "mean absolute relative error; 0.01 is 1%",
    "MXARE": "maximum absolute relative error",
    "Reliability": "the share of predictions within 20% of the computed WQI",
}


def with_unit(code: str, catalogue: Catalogue = PARAMETERS) -> str:
    """Such as "Nitrate, mg/L as NO₃"."""
    parameter = catalogue[code]
    return parameter.title if code == "ph" else f"{parameter.title}, {parameter.full_unit}"


def listed(codes: Iterable[str]) -> str:
    """Parameters' names within a sentence, such as "sodium, chloride, pH"."""
    titles = [PARAMETERS[code].title for code in codes]
    return ", ".join(title[0].lower() + title[1:] for title in titles)


def spelled_out(model: str, terms: dict[str, str]) -> str:
    """Such as "BA-RF (random forest with bagging)"."""
    names = [terms[part].partition(":")[0].partition(" (")[0] for part in reversed(model.split("-"))]
    return f"{model} ({' with '.join(names)})"
