"""The real networks with enough samples to train on."""

from functools import cache

import pandas as pd

from benchmarks.measure import shared
from cli.study import read_samples
from riverwq.training.engine import Training
from riverwq.wqi import with_wqi
from schemas.settings import Settings

SETTINGS = Settings()
NETWORKS = {
    "Southern Bug": ("southern_bug_2000_2021.csv", "southern_bug_stations.csv"),
    "Ukraine": ("ukraine_2016_2018.csv",),
    "Missouri": ("eccc_missouri_basin.csv",),
    "Choptank": ("usgs_choptank.rdb",),
    "Florida": ("florida_s65e.csv",),
    "Texas": ("texas_arroyo.txt",),
    "Cauca": ("cauca.csv",),
}
_SOURCES = Settings.model_validate({"sources": {"florida": {"negative_means": "<"}}})


@cache
def samples_of(*names: str) -> pd.DataFrame:
    source = "florida" if names == NETWORKS["Florida"] else None
    return with_wqi(read_samples([shared(f"data/{name}") for name in names], _SOURCES, source), SETTINGS.wqi)


def holdout(training: Training) -> pd.DataFrame:
    """Its cases, with the champion's answers as given without having seen them."""
    cases = training.problem.held_out
    return cases.join(training.champion.calibration.intervals(cases, training.choice.trial.holdout))
