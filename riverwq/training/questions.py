"""What a target is asked, and which of it is still to be answered."""

import numpy as np
import pandas as pd

from riverwq.samples import KEYS
from riverwq.training.cases import CASE_COLUMNS
from riverwq.training.targets import Target
from schemas.settings import WqiSettings

SUBJECT = [*KEYS, "issued_month"]  # a sample, or one month's forecast of another
QUESTION = [*SUBJECT, "inputs_hash"]  # a subject is asked about again when its inputs change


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
