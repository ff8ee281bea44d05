"""Issued predictions beside what was later observed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from riverwq.samples import KEYS, month_start
from riverwq.training.champion import SUBJECT
from riverwq.training.forecast_cases import monthly_means
from riverwq.training.tables import interval_scores
from riverwq.training.targets import Target

_FAR = 3  # times the interval's reach
_LEAST_FAR = 0.10  # of the prediction


def with_observed(issued: pd.DataFrame, target: Target, samples: pd.DataFrame) -> pd.DataFrame:
    """A forecast is of a month's mean. A prediction whose sample was withdrawn is left out."""
    if issued.empty:
        return issued.assign(observed=np.nan)
    samples = samples[samples["sampled_at"] >= issued["sampled_at"].min()]
    if not target.is_forecast:
        return issued.merge(samples[KEYS].assign(observed=samples[target.quantity]), on=KEYS)
    means = monthly_means(samples, target.quantity)
    observed = means[["station_id"]].assign(sampled_at=month_start(means["month"]), observed=means["y"])
    return issued.merge(observed, on=KEYS, how="left")


def without_ground(forecasts: pd.DataFrame, target: Target, samples: pd.DataFrame) -> pd.DataFrame:
    """Those whose month of issue has since been withdrawn, or all that their station had measured by then."""
    ends = samples.groupby("source")["sampled_at"].max()
    firsts = samples.loc[samples[target.quantity].notna(), [*KEYS, "source"]].drop_duplicates("station_id")
    firsts = firsts.set_index("station_id").reindex(forecasts["station_id"])
    issued = forecasts["issued_month"].to_numpy()
    has_past = firsts["sampled_at"].to_numpy().astype("datetime64[M]") <= issued
    return forecasts[~(has_past & (issued <= ends.reindex(firsts["source"]).to_numpy()))]


def doubted(scored: pd.DataFrame) -> pd.DataFrame:
    """Only the latest prediction for a sample can doubt it."""
    return scored[_is_far_outside(scored) & ~scored.duplicated(KEYS, keep="last")]


def _is_far_outside(scored: pd.DataFrame) -> pd.Series:
    gap = scored["observed"] - scored["predicted"]
    reach = (scored["upper_90"] - scored["predicted"]).where(gap > 0, scored["predicted"] - scored["lower_90"])
    return gap.abs() > np.maximum(_FAR * reach, _LEAST_FAR * scored["predicted"])


def live_metrics(scored: pd.DataFrame) -> pd.DataFrame:
    """For each training, the errors of what its champion issued before the observation was used."""
    live = scored[(scored["split"] == "live") & scored["observed"].notna()]
    live = live.sort_values(SUBJECT)  # sums then come out the same to the last digit
    rows = [
        {
            "training_id": training_id,
            "target": target,
            "model": model,
            "split": "live",
            "metric": metric,
            "value": value,
        }
        for (training_id, target, model), group in live.groupby(["training_id", "target", "model"])
        for metric, value in interval_scores(
            *group[["observed", "predicted", "lower_90", "upper_90"]].to_numpy().T
        ).items()
    ]
    return pd.DataFrame(rows)


def prediction_tables(
    target: Target, issued: pd.DataFrame, samples: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    """The published rows for one target, from all that it has issued, in order of issue."""
    scored = with_observed(issued, target, samples)
    if target.is_forecast:
        # A forecast is issued again only while its month is unobserved, so its last issue is also the one to score.
        latest = scored.drop_duplicates(SUBJECT, keep="last")
        yield "metrics", live_metrics(latest)
        yield "forecasts", latest.rename(columns={"sampled_at": "month"})
        return
    first = scored.drop_duplicates(KEYS)
    yield "metrics", live_metrics(first)
    doubtful = doubted(scored) if target.is_of_a_measurement else scored.iloc[:0]
    is_doubtful = first[KEYS].merge(doubtful[KEYS].assign(found=True), how="left")["found"].notna().to_numpy()
    yield "predictions", first.assign(is_doubtful=is_doubtful)
    yield "sample_checks", _as_checks(doubtful)


def _as_checks(doubtful: pd.DataFrame) -> pd.DataFrame:
    bounds = zip(doubtful["lower_90"], doubtful["upper_90"], strict=True)
    return doubtful[KEYS].assign(
        check_name="ec_vs_model",
        value=100 * (doubtful["observed"] / doubtful["predicted"] - 1),
        expected=[f"about {lower:.0f} to {upper:.0f} µS/cm" for lower, upper in bounds],
        suggested_cause="EC is far from what the sample's chemistry predicts: check the reading and its unit",
    )
