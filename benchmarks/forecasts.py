"""Our forecasts beside Chronos-2's and AutoETS's, on each real network's holdout: python -m benchmarks.forecasts."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from benchmarks.forecast_peers import FORECASTERS, peer_forecasts, thinned
from benchmarks.measure import report
from benchmarks.networks import NETWORKS, SETTINGS, holdout, samples_of
from riverwq.training.engine import Training, train
from riverwq.training.forecast_cases import monthly_means
from riverwq.training.problem import pose
from riverwq.training.targets import TARGETS
from schemas.errors import TooLittleDataError


def errors(observed: pd.Series, answers: pd.DataFrame) -> pd.Series:
    """The interval score is the interval's width, plus 20 times the distance by which it misses."""
    lower, upper = answers["lower_90"], answers["upper_90"]
    missed_by = (observed - observed.clip(lower, upper)).abs()
    return pd.Series(
        {
            "MAE": (observed - answers["predicted"]).abs().mean(),
            "interval score": (upper - lower + 20 * missed_by).mean(),
            "coverage": 100 * (missed_by == 0).mean(),
        }
    )


def trainings() -> Iterator[tuple[str, Training, pd.DataFrame]]:
    """For each network and quantity that can be forecast: its name, the training, and the monthly means."""
    for network, files in NETWORKS.items():
        samples = samples_of(*files)
        comparable = samples.assign(wqi=samples["wqi"].where(samples["is_present_set"]))
        for quantity in ("ec", "wqi"):
            with suppress(TooLittleDataError):
                training = train(pose(TARGETS[f"{quantity}_forecast"], samples, SETTINGS))
                yield f"{network} {quantity.upper()}", training, monthly_means(comparable, quantity)


def compare() -> None:
    ratios: dict[str, list[pd.Series]] = {peer: [] for peer in FORECASTERS}
    for name, training, means in trainings():
        cases = thinned(holdout(training))
        ours = errors(cases["y"], cases)
        print(f"{name}: {training.choice.trial.recipe.model}; {len(cases):,} cases, {ours['coverage']:.0f}% covered")
        for peer in FORECASTERS:
            theirs = errors(cases["y"], peer_forecasts(peer, means, cases))
            ratios[peer].append(ours / theirs)
            for score, most in (("MAE", 1.03), ("interval score", None)):
                detail = f"{ours[score]:.4g}, {theirs[score]:.4g}"
                report(f"    {score}, × {peer}'s", ours[score] / theirs[score], most=most, detail=detail)
    for peer, rows in ratios.items():
        for score in ("MAE", "interval score"):
            report(f"Mean of {len(rows)}: {score}, × {peer}'s", pd.DataFrame(rows)[score].mean(), most=1)


if __name__ == "__main__":
    compare()
