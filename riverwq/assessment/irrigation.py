"""Fitness for irrigation: FAO-29's salinity restriction, and the US Salinity Laboratory's classes."""

import numpy as np
import pandas as pd

from riverwq.chemistry import milliequivalents
from riverwq.samples import KEYS

FAO_BOUNDS = (700, 3000)
_RESTRICTIONS = ("none", "slight to moderate", "severe")
_SALINITY_BOUNDS = (250, 750, 2250)
_SODIUM_LINES = ((18.87, 4.44), (31.31, 6.66), (43.75, 8.87))  # SAR = a − b·log10 EC
_USSL_CLASSES = [f"C{salinity}{sodium}" for salinity in (1, 2, 3, 4) for sodium in ("", "-S1", "-S2", "-S3", "-S4")]


def sodium_adsorption_ratio(samples: pd.DataFrame) -> pd.Series:
    hardness = milliequivalents(samples, "ca") + milliequivalents(samples, "mg")
    return milliequivalents(samples, "na") / np.sqrt(hardness.where(hardness > 0) / 2)


def irrigation(samples: pd.DataFrame) -> pd.DataFrame:
    rows = samples.loc[samples["ec"] > 0, [*KEYS, "ec", "na", "ca", "mg"]]
    ec, sar = rows["ec"].to_numpy(), sodium_adsorption_ratio(rows).to_numpy()
    sodium = ~np.isnan(sar) * (1 + sum(sar >= a - b * np.log10(ec) for a, b in _SODIUM_LINES))
    restriction = (ec >= FAO_BOUNDS[0]).astype(int) + (ec > FAO_BOUNDS[1])
    return rows[KEYS].assign(
        ec=ec,
        sar=sar,
        salinity_restriction=pd.Categorical.from_codes(restriction, _RESTRICTIONS),
        ussl_class=pd.Categorical.from_codes(
            5 * np.searchsorted(_SALINITY_BOUNDS, ec, side="right") + sodium, _USSL_CLASSES
        ),
    )
