"""Cases for the paper's task: a sample's WQI from the results that it is computed from."""

import pandas as pd

from riverwq.training.cases import as_cases
from riverwq.wqi import codes_of
from schemas.settings import WqiSettings


def wqi_cases(samples: pd.DataFrame, settings: WqiSettings) -> pd.DataFrame:
    """Another profile or set of parameters is another function, so it takes each source's commonest of the main one."""
    rows = samples[samples["wqi"].notna() & (samples["profile"] == settings.profile)]
    counts = rows.groupby(["source", "wqi_set"], observed=True).size().sort_values(kind="stable")
    commonest = dict(list(counts.index))
    rows = rows[rows["wqi_set"].astype("str") == rows["source"].map(commonest)]
    sources = {
        code: [source for source, wqi_set in commonest.items() if code in codes_of(wqi_set)]
        for code in settings.in_use[settings.profile]
    }
    inputs = {code: rows[code].where(rows["source"].isin(having)) for code, having in sources.items()}
    return as_cases(rows, y=rows["wqi"], **inputs)


def parameter_inputs(cases: pd.DataFrame) -> tuple[str, ...]:
    common = as_cases(cases.iloc[:0], y=0).columns
    return tuple(name for name in cases if name not in common and cases[name].notna().any())
