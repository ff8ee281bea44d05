"""Every published table that is worked out from the samples."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from riverwq.assessment.ccme import ccme_wqi
from riverwq.assessment.completeness import completeness
from riverwq.assessment.exceedances import exceedances
from riverwq.assessment.irrigation import irrigation
from riverwq.assessment.reaches import reach_changes
from riverwq.assessment.sample_checks import sample_checks
from riverwq.assessment.trends import trends
from riverwq.samples import KEYS
from riverwq.wqi import by_profile, standing, sub_indices, wants_estimate, wqi_class
from schemas.profiles import Profile
from schemas.settings import WqiSettings


def assessment_tables(
    samples: pd.DataFrame, stations: pd.DataFrame, estimates: pd.DataFrame, settings: WqiSettings, month: date
) -> Iterator[tuple[str, pd.DataFrame]]:
    """One at a time, so that each can be stored and let go. `estimates` are predictions of `wqi_partial`."""
    if samples.empty:
        return
    yield "samples", samples
    for name, profile, rows in by_profile(samples, settings):
        if rows.empty:
            continue
        index = _with_estimates(rows, profile, estimates)
        indexed = rows.loc[index.index]
        yield ("wqi", index.assign(wqi_class=wqi_class(index["wqi"]), profile=name).join(standing(indexed, profile)))
        yield "sub_indices", indexed[KEYS].join(sub_indices(indexed, profile))
        yield "exceedances", exceedances(rows, profile)
        yield "ccme_wqi", ccme_wqi(rows, profile)
    yield "sample_checks", sample_checks(samples)
    yield "irrigation", irrigation(samples)
    yield "trends", trends(samples, settings)
    yield "reach_changes", reach_changes(samples, stations)
    yield "completeness", completeness(samples, month)


def _with_estimates(rows: pd.DataFrame, profile: Profile, estimates: pd.DataFrame) -> pd.DataFrame:
    index = rows[[*KEYS, "wqi"]].assign(is_estimate=rows["wqi"].isna(), lower_90=np.nan, upper_90=np.nan)
    wanting = rows.loc[wants_estimate(rows, profile), KEYS]
    found = wanting.reset_index(names="row").merge(estimates, on=KEYS)
    index.loc[found["row"], ["wqi", "lower_90", "upper_90"]] = found[["predicted", "lower_90", "upper_90"]].to_numpy(
        float
    )
    return index[index["wqi"].notna()]
