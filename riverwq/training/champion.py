"""The model that is served for a target: its answers, and how it is stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import skops.io

from riverwq.samples import KEYS
from riverwq.training.fitting import Fitted
from riverwq.training.intervals import Calibration
from riverwq.training.targets import TARGETS, Target
from schemas.errors import StoreError
from schemas.parameters import CODES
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
QUESTION = [*KEYS, "issued_month", "inputs_hash"]  # a question is answered once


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
            answers["next_boundary"] = np.append(bounds, np.nan)[np.searchsorted(bounds, questions["b_last"])]
            answers["chance_above"] = self.calibration.chance_above(
                questions, predicted, answers["next_boundary"].to_numpy()
            )
        return answers.assign(split="live", out_of_sample=True)

    def to_bytes(self) -> bytes:
        return skops.io.dumps(self, compression=8, compresslevel=1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Champion":
        needed = skops.io.get_untrusted_types(data=data)
        if foreign := [name for name in needed if name not in _TRUSTED and not name.startswith(_OUR_MODULES)]:
            raise StoreError(f"a stored model holds {', '.join(foreign)}, which is not loaded; run `riverwq retrain`")
        return skops.io.loads(data, trusted=needed)


def questions_of(target: Target, samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """What the target is asked now. A sample whose inputs change is a new question; a forecast never is."""
    questions = target.questions(samples, settings)
    if target.is_forecast:
        closed = samples.dropna(subset="closed").groupby("station_id")["closed"].first()
        questions = questions[
            ~(closed.reindex(questions["station_id"]).to_numpy() < questions["sampled_at"].to_numpy())
        ]
        return questions.assign(inputs_hash=0, issued_month=questions.get("issued_month", questions["sampled_at"]))
    own = [name for name in questions if name in CODES or (name.startswith("x_") and name.endswith("_value"))]
    hashes = pd.util.hash_pandas_object(questions[[*own, "known"]].round(6), index=False)
    return questions.assign(inputs_hash=hashes.to_numpy().view(np.int64), issued_month=np.datetime64("NaT", "us"))


def unanswered(questions: pd.DataFrame, issued: pd.DataFrame) -> np.ndarray:
    if issued.empty:
        return np.ones(len(questions), bool)
    asked, answered = (pd.util.hash_pandas_object(frame[QUESTION], index=False) for frame in (questions, issued))
    return ~asked.isin(answered).to_numpy()
