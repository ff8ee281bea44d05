"""What a report asks the warehouse for: its span of time, and the basis that it shows nutrients on."""

from datetime import datetime

import pandas as pd

from riverwq.limits.units import to_stored
from schemas.settings import Settings

_ELEMENTS = {"nh4": "N", "no3": "N", "no2": "N", "nh3_unionised": "N", "po4": "P"}


def asked_for(settings: Settings, year: int | None = None) -> dict[str, pd.DataFrame]:
    """The frames that warehouse/sql/shown.sql names: for one year, or for the whole record."""
    since, until = (
        (datetime(year, 1, 1), datetime(year + 1, 1, 1)) if year else (datetime(1800, 1, 1), datetime(2999, 1, 1))
    )
    bases = pd.DataFrame(
        (code, element, 1 / to_stored(f"mg/L as {element}", code, settings.catalogue).scale)
        for code, element in _ELEMENTS.items()
    ).set_axis(["parameter", "basis", "factor"], axis=1)
    return {
        "span": pd.DataFrame({"since": [since], "until": [until]}),
        "bases": bases if settings.report.nutrients_as == "element" else bases.iloc[:0],
    }
