"""Cases for the paper's task: a sample's WQI from the results that it is computed from."""

import pandas as pd

from riverwq.training.cases import as_cases
from riverwq.wqi import by_profile
from schemas.parameters import CODES
from schemas.settings import WqiSettings


def wqi_cases(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """On the stations of the main profile: another profile is another function."""
    _, profile, rows = next(by_profile(samples, settings))
    rows = rows[rows["wqi"].notna()]
    return as_cases(rows, y=rows["wqi"], **{code: rows[code] for code in profile})


def parameter_inputs(cases: pd.DataFrame) -> tuple[str, ...]:
    return tuple(code for code in CODES if code in cases)
