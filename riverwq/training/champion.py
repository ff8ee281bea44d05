"""The model that is served for a target: its answers, and how it is stored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import skops.io

from riverwq.training.fitting import Fitted
from riverwq.training.intervals import Calibration
from riverwq.training.questions import QUESTION
from riverwq.training.targets import TARGETS
from schemas.errors import StoreError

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
    def from_bytes(cls, data: bytes) -> "Champion":
        needed = skops.io.get_untrusted_types(data=data)
        if foreign := [name for name in needed if name not in _TRUSTED and not name.startswith(_OUR_MODULES)]:
            raise StoreError(f"a stored model holds {', '.join(foreign)}, which is not loaded; run `riverwq retrain`")
        return skops.io.loads(data, trusted=needed)
