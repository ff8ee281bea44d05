"""Units that a file gets wrong, as shown by its own ions and conductivity."""

import numpy as np
import pandas as pd

from riverwq.chemistry import IONS, as_if_milliequivalents, ec_from_ions, milliequivalents
from riverwq.reading.ledger import Ledger
from schemas.parameters import MAJOR_IONS, PARAMETERS

_ADVICE = "if so, state that unit in the source's `columns` or `parameters`"
_EC_UNITS = {"mS/m": 10, "mS/cm": 1000}
_AGREE = np.log(1.35)
_NEEDED = [ion for ion in MAJOR_IONS if ion != "na"]


def hold_mislabelled(ledger: Ledger, samples: np.ndarray) -> None:
    """Judged for each station, since one file may gather several labs."""
    rows = {code: ledger.rows_of(code) for code in ("ec", *IONS)}
    if not all(len(rows[code]) for code in ("ec", *_NEEDED)):
        return
    values, stations = ledger.values["value"].to_numpy(), ledger.values["station_id"].cat.codes.to_numpy()
    table = pd.DataFrame({code: pd.Series(values[at], samples[at]) for code, at in rows.items()}, samples[rows["ec"]])

    def agrees(ions: pd.DataFrame, ec_scale: float = 1) -> pd.Series:
        with np.errstate(divide="ignore", invalid="ignore"):
            gaps = pd.Series(np.log(ec_from_ions(_with_sodium(ions)) / (table["ec"].to_numpy() * ec_scale)))
        return gaps.groupby(stations[rows["ec"]]).median().abs() < _AGREE

    as_labelled = agrees(table)
    if as_labelled.all():
        return

    def hold(codes: tuple[str, ...], agreeing: pd.Series, message: str) -> None:
        # One odd sample among sound ones is a slip, and is left to the sample checks.
        if agreeing.sum() >= as_labelled.sum() or counts[agreeing].max() >= 3:
            at = np.concatenate([rows[code] for code in codes])
            ledger.hold(
                at[np.isin(stations[at], agreeing.index[agreeing])], "likely_other_unit", f"{message}; {_ADVICE}"
            )

    counts = table[_NEEDED].notna().all(axis=1).groupby(stations[rows["ec"]]).sum()
    hold((*MAJOR_IONS, "k"), agrees(as_if_milliequivalents(table)), "the ions agree with the file's EC only as meq/L")
    for unit, scale in _EC_UNITS.items():
        hold(("ec",), agrees(table, scale), f"EC agrees with the file's ions only as {unit}")


def _with_sodium(ions: pd.DataFrame) -> pd.DataFrame:
    """Many labs give only Na+K, which is what balances the other ions."""
    lacking = -sum(np.sign(PARAMETERS[ion].charge) * milliequivalents(ions, ion) for ion in _NEEDED)
    return ions.assign(na=ions["na"].fillna(np.maximum(lacking, 0) * PARAMETERS["na"].equivalent_mass))
