"""Conductivity and charge from a sample's ions. Frames have parameter codes as columns, in mg/L."""

import numpy as np
import pandas as pd

from schemas.parameters import MAJOR_IONS, MINOR_IONS, PARAMETERS

IONS = (*MAJOR_IONS, *MINOR_IONS)

# McCleskey et al. (2012): an ion's molal conductivity is L(t) − A(t)·√I / (1 + B·√I).
# L and A are given as the coefficients of t², t and 1.
_CONDUCTIVITY = {
    "na": ((0.003763, 0.877, 26.23), (0.00027, 1.141, 32.07), 1.7),
    "k": ((0.003046, 1.261, 40.70), (0.00535, 0.9316, 22.59), 1.5),
    "ca": ((0.009645, 1.984, 62.28), (0.03174, 2.334, 132.3), 2.8),
    "mg": ((0.01068, 1.695, 57.16), (0.02453, 1.915, 80.50), 2.1),
    "cl": ((0.003817, 1.337, 40.99), (0.00613, 0.9469, 22.01), 1.5),
    "so4": ((0.01037, 2.838, 82.37), (0.03324, 5.889, 193.5), 2.6),
    "no3": ((0.001925, 1.214, 39.90), (0.00118, 0.5045, 23.31), 0.1),
    "hco3": ((0.000614, 0.9048, 21.14), (-0.00503, 0.8957, 10.97), 0.1),
}
_LIMITING, _SLOPE = (np.array([np.polyval(_CONDUCTIVITY[ion][part], 25) for ion in IONS]) for part in (0, 1))
_SIZE = np.array([_CONDUCTIVITY[ion][2] for ion in IONS])
_MOLAR_MASS = np.array([PARAMETERS[ion].molar_mass for ion in IONS])
_CHARGE = np.array([PARAMETERS[ion].charge for ion in IONS])


def _millimoles(samples: pd.DataFrame) -> np.ndarray:
    """A missing major ion leaves the sums unknown; a missing minor one counts as none."""
    ions = samples.reindex(columns=list(IONS)).fillna(dict.fromkeys(MINOR_IONS, 0.0))
    return ions.to_numpy(float) / _MOLAR_MASS


def ec_from_ions(samples: pd.DataFrame) -> np.ndarray:
    """µS/cm at 25 °C."""
    millimoles = _millimoles(samples)
    root_strength = np.sqrt(millimoles @ _CHARGE**2 / 2000)[:, None]
    return (millimoles * (_LIMITING - _SLOPE * root_strength / (1 + _SIZE * root_strength))).sum(axis=1)


def ion_balance(samples: pd.DataFrame) -> np.ndarray:
    """100 × (cations − anions) / (cations + anions), in meq/L."""
    charges = _millimoles(samples) * _CHARGE
    with np.errstate(invalid="ignore"):
        return 100 * charges.sum(axis=1) / np.abs(charges).sum(axis=1)


def milliequivalents(samples: pd.DataFrame, ion: str) -> pd.Series:
    return samples[ion] / PARAMETERS[ion].equivalent_mass


def as_if_milliequivalents(samples: pd.DataFrame) -> pd.DataFrame:
    """The mg/L that the major ions and potassium would be, had they been written in meq/L."""
    return samples.assign(**{ion: samples[ion] * PARAMETERS[ion].equivalent_mass for ion in (*MAJOR_IONS, "k")})
