"""The frame that every target poses its cases in, and the cases of the `ec` target.

Beside its inputs a case has: `station_id`, `source`, `sampled_at`; `asked_at`, before which its
inputs were known; `y`; `situation`, which with the source picks its interval; `known`, the part of y
that needs no model; `spread`, how much its station varies; `is_doubtful`, which keeps it out of fitting;
and `has_bad_inputs`, which also keeps it from choosing among models. Every case is scored and reported.
"""

import numpy as np
import pandas as pd

from riverwq.assessment.sample_checks import is_far_from_chemistry, is_unbalanced
from riverwq.chemistry import IONS
from riverwq.samples import is_measured
from riverwq.training.candidates import EC_INPUTS
from schemas.parameters import MAJOR_IONS
from schemas.settings import WqiSettings

EC_COLUMNS = tuple(dict.fromkeys((*EC_INPUTS, *IONS)))
_SOLUTES = ["tds", *MAJOR_IONS]
_SAMPLE = ["station_id", "source", "sampled_at"]
_DEFAULTS = {"situation": "all", "known": 0.0, "spread": 1.0, "is_doubtful": False, "has_bad_inputs": False}
CASE_COLUMNS = (*_SAMPLE, "asked_at", "y", *_DEFAULTS)


def as_cases(rows: pd.DataFrame, **columns: object) -> pd.DataFrame:
    return rows[_SAMPLE].assign(**{"asked_at": rows["sampled_at"].dt.floor("D")} | _DEFAULTS | columns)


def ec_cases(samples: pd.DataFrame, _: WqiSettings) -> pd.DataFrame:
    """The samples with TDS, or with at least half of the major ions that their source measures."""
    present = samples[list(MAJOR_IONS)].notna()
    measured = present.groupby(samples["source"]).agg(is_measured).sum(axis=1).clip(lower=1)
    rows = samples[samples["tds"].notna() | (2 * present.sum(axis=1) >= measured.reindex(samples["source"]).to_numpy())]
    checks = {"is_doubtful": is_far_from_chemistry(rows), "has_bad_inputs": is_unbalanced(rows)}
    situations = {
        "ions do not balance": checks["has_bad_inputs"],
        "all major ions": rows[list(MAJOR_IONS)].notna().all(axis=1).to_numpy(),
    }
    situation = np.select(list(situations.values()), list(situations), "some ions missing")
    return as_cases(rows, y=rows["ec"], situation=situation, **checks, **{code: rows[code] for code in EC_COLUMNS})


def ec_inputs(cases: pd.DataFrame) -> tuple[str, ...]:
    """What one source measures, less a TDS that it computes from EC."""
    inputs = [code for code in EC_COLUMNS if is_measured(cases[code].notna())]
    if "tds" in inputs and tds_is_computed(cases):
        inputs.remove("tds")
    return tuple(inputs) if set(inputs) & set(_SOLUTES) else ()


def tds_is_computed(cases: pd.DataFrame) -> bool:
    """Whether a fifth or more of the TDS values are of stations where TDS is mostly a fixed multiple of EC.

    Each station has its own multiple, since labs and meters differ in theirs.
    """
    pairs = cases[(cases["tds"] > 0) & (cases["y"] > 0)]
    ratios = pairs["tds"] / pairs["y"]
    # Stations with few samples are judged together.
    groups = pairs["station_id"].where(ratios.groupby(pairs["station_id"]).transform("size") >= 8, "")
    rounding = np.maximum(0.55, 0.002 * pairs["tds"])
    fits = ((pairs["tds"] - ratios.groupby(groups).transform("median") * pairs["y"]).abs() <= rounding).groupby(groups)
    return bool(((fits.transform("mean") >= 0.6) & (fits.transform("size") >= 8)).mean() >= 0.2)


def has_a_solute(cases: pd.DataFrame, inputs: tuple[str, ...]) -> np.ndarray:
    """A sample with only a TDS that is no input says nothing of its EC."""
    return cases[[code for code in inputs if code in _SOLUTES]].notna().any(axis=1).to_numpy()


def ec_notes(cases: pd.DataFrame) -> list[str]:
    return [
        f"{source}: TDS is a fixed multiple of EC, and is left out of the inputs"
        for source, rows in cases.groupby("source")
        if tds_is_computed(rows)
    ]


def feature_inputs(cases: pd.DataFrame) -> tuple[str, ...]:
    """`x_` columns are for the models, and `b_` columns are baselines' answers."""
    return tuple(name for name in cases if name.startswith(("x_", "b_")) or name == "level")
