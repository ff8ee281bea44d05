"""The model that is served for a target: what it is asked, its answers, and how it is stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import skops.io

from riverwq.samples import KEYS
from riverwq.training.cases import CASE_COLUMNS
from riverwq.training.fitting import Fitted
from riverwq.training.intervals import Calibration
from riverwq.training.targets import TARGETS, Target
from schemas.errors import StoreError
from schemas.settings import WqiSettings

# Beside our own classes, and those that skops trusts by itself.
_TRUSTED = {
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBRegressor",
}
_OUR_MODULES = ("riverwq.models.", "riverwq.training.")
SUBJECT = [*KEYS, "issued_month"]  # a sample, or one month's forecast of another
QUESTION = [*SUBJECT, "inputs_hash"]  # a subject is asked about again when its inputs change


@dataclass
class Champion:
    fitted: Fitted
    calibration: Calibration

    def answer(self, questions: pd.DataFrame, predicted: np.ndarray | None = None) -> pd.DataFrame:
        """Predictions with their intervals, for those questions that the model can answer."""
        predicted = self.fitted.predict(questions) if predicted is None else predicted
        questions, predicted = questions[~np.isnan(predicted)], predicted[~np.isnan(predicted)]
        answers = questions[QUESTION].join(self.calibration.intervals(questions, predicted))
        if (bounds := TARGETS[self.fitted.target].class_bounds) and len(questions):
            answers["next_boundary"] = np.append(bounds, np.nan)[np.searchsorted(bounds, questions["last_value"])]
            answers["chance_above"] = self.calibration.chance_above(
                questions, predicted, answers["next_boundary"].to_numpy()
            )
        return answers.assign(split="live", out_of_sample=True)

    def to_bytes(self) -> bytes:
        return skops.io.dumps(self, compression=8, compresslevel=1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Champion:
        needed = skops.io.get_untrusted_types(data=data)
        if foreign := [name for name in needed if name not in _TRUSTED and not name.startswith(_OUR_MODULES)]:
            raise StoreError(f"a stored model holds {', '.join(foreign)}, which is not loaded; run `riverwq retrain`")
        return skops.io.loads(data, trusted=needed)


def questions_of(
    target: Target, samples: pd.DataFrame, settings: WqiSettings, answered: pd.DataFrame | None = None
) -> pd.DataFrame:
    """What the target is asked now. Forecasts of earlier months are revised only if they are among the `answered`."""
    questions = target.questions(samples, settings)
    if target.is_forecast:
        closed = samples.dropna(subset="closed").groupby("station_id")["closed"].first()
        is_closed = closed.reindex(questions["station_id"]).to_numpy() < questions["sampled_at"].to_numpy()
        return questions[~is_closed & (~questions["is_revision"] | _is_among(questions, answered, SUBJECT))]
    own = [name for name in questions if name not in CASE_COLUMNS and _is_own_result(name)]
    hashes = pd.util.hash_pandas_object(questions[[*own, "known"]].round(6), index=False)
    return questions.assign(inputs_hash=hashes.to_numpy().view(np.int64), issued_month=np.datetime64("NaT", "us"))


def unanswered(questions: pd.DataFrame, answered: pd.DataFrame) -> np.ndarray:
    return ~_is_among(questions, answered, QUESTION)


def _is_own_result(name: str) -> bool:
    """A parameter of the sample, as against an input that comes from its station's past."""
    return name.endswith("_value") if name.startswith(("x_", "b_")) else name != "level"


def _is_among(questions: pd.DataFrame, others: pd.DataFrame | None, columns: list[str]) -> np.ndarray:
    if others is None or others.empty:
        return np.zeros(len(questions), bool)
    asked, found = (pd.util.hash_pandas_object(frame[columns], index=False) for frame in (questions, others))
    return asked.isin(found).to_numpy()
