"""Whether a sample agrees with itself. A check flags and suggests a cause, and never corrects."""

import numpy as np
import pandas as pd

from riverwq.chemistry import ec_from_ions, ion_balance
from riverwq.samples import KEYS
from schemas.parameters import MAJOR_IONS, PARAMETERS

ION_BALANCE_LIMIT = 10  # per cent
TDS_RATIO_RANGE = (0.5, 0.9)
EC_GAP_LIMIT = 15  # per cent
UNFIT_FACTOR = 1.5


def _ec_gap(samples: pd.DataFrame) -> np.ndarray:
    return 100 * (samples["ec"].to_numpy() / np.maximum(ec_from_ions(samples), 1) - 1)


def is_far_from_chemistry(samples: pd.DataFrame) -> np.ndarray:
    """Such a sample is left out of fitting, and never out of validation or the holdout."""
    ratio = 1 + _ec_gap(samples) / 100
    return (ratio > UNFIT_FACTOR) | (ratio < 1 / UNFIT_FACTOR)


def is_unbalanced(samples: pd.DataFrame) -> np.ndarray:
    """The one check that does not look at EC, so it may keep a sample from choosing among models of EC."""
    return np.abs(ion_balance(samples)) > ION_BALANCE_LIMIT


def sample_checks(samples: pd.DataFrame) -> pd.DataFrame:
    """One row for each check that a sample fails."""
    balance, gap = ion_balance(samples), _ec_gap(samples)
    ratio = (samples["tds"] / samples["ec"].clip(lower=1)).to_numpy()
    failed = {
        "ion_balance": (balance, is_unbalanced(samples), f"within ±{ION_BALANCE_LIMIT}%"),
        "ec_vs_ions": (gap, np.abs(gap) > EC_GAP_LIMIT, f"within ±{EC_GAP_LIMIT}%"),
        "tds_ec_ratio": (
            ratio,
            (ratio < TDS_RATIO_RANGE[0]) | (ratio > TDS_RATIO_RANGE[1]),
            "{} to {}".format(*TDS_RATIO_RANGE),
        ),
    }
    flagged = np.any([fails for _, fails, _ in failed.values()], axis=0)
    rows = samples[flagged]
    causes = _causes(rows, balance[flagged], gap[flagged], ratio[flagged])
    return pd.concat(
        rows[KEYS].assign(check_name=name, value=values[flagged], expected=expected, suggested_cause=causes)[
            fails[flagged]
        ]
        for name, (values, fails, expected) in failed.items()
    )


def _causes(rows: pd.DataFrame, balance: np.ndarray, gap: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    unbalanced, ec_is_off = np.abs(balance) > ION_BALANCE_LIMIT, np.abs(gap) > EC_GAP_LIMIT
    factor = np.where(np.isnan(gap), 0.65 / np.maximum(ratio, 1e-9), 1 + gap / 100)
    ec_is_suspect = ~unbalanced & (ec_is_off | np.isnan(gap))
    slip = _single_slip(rows)
    explanations = {
        "EC is ten times too low: it may be in mS/m": ec_is_suspect & (np.abs(factor * 10 - 1) < 0.3),
        "EC is a thousand times too low: it may be in mS/cm": ec_is_suspect & (np.abs(factor * 1000 - 1) < 0.3),
        "EC is ten times too high: its decimal mark may have slipped": ec_is_suspect & (np.abs(factor / 10 - 1) < 0.3),
        "cations exceed anions: an anion may be too low or not measured, or a cation too high": unbalanced
        & (balance > 0),
        "anions exceed cations: a cation may be too low or not measured, or an anion too high": unbalanced,
        "the ions balance, so suspect EC: the meter's calibration or its temperature correction": ec_is_off,
        "EC agrees with the ions, so suspect TDS, or solids that do not conduct": ~np.isnan(gap),
    }
    general = np.select(list(explanations.values()), list(explanations), "either TDS or EC may be wrong")
    return np.where(unbalanced & (slip != ""), slip, general)


def _single_slip(rows: pd.DataFrame) -> np.ndarray:
    """The one change to one ion, if any, after which the sample passes best."""
    least, slip = np.ones(len(rows)), np.full(len(rows), "", object)
    for ion in MAJOR_IONS:
        changes = {"ten times too high": 0.1, "ten times too low": 10, "in meq/L": PARAMETERS[ion].equivalent_mass}
        for cause, factor in changes.items():
            mended = rows.assign(**{ion: rows[ion] * factor})
            misfit = np.fmax(
                np.abs(ion_balance(mended)) / (ION_BALANCE_LIMIT / 2), np.abs(_ec_gap(mended)) / EC_GAP_LIMIT
            )
            slip[misfit < least] = f"{ion} may be {cause}"
            least = np.fmin(least, misfit)
    return slip
