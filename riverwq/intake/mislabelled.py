"""Units that a file gets wrong or leaves out, as shown by its own other results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from riverwq.chemistry import IONS, as_if_milliequivalents, ec_from_ions, milliequivalents
from riverwq.reading.readings import HELD, Readings, Verdict
from schemas.parameters import MAJOR_IONS, PARAMETERS

_ADVICE = "if so, state that unit in the source's `columns` or `parameters`"
_EC_UNITS = {"mS/m": 10, "mS/cm": 1000}
_AGREE = np.log(1.35)
_NEEDED = [ion for ion in MAJOR_IONS if ion != "na"]
_USED = ("ec", *IONS, "alkalinity", "salinity", "tds")
_EC_PER_UNIT = {"salinity": 1700, "tds": 1.55}  # µS/cm for 1 psu and for 1 mg/L, roughly
_FAR_OFF = np.log(3)  # those rough figures tell only a thousandfold error
_LEAST_EC = 3  # µS/cm; purer water than rain
_SAMPLES_JUDGED = 200  # of each station


def hold_mislabelled(readings: Readings) -> None:
    """Judged for each station of each delivery, since one file may gather several labs."""
    codes = readings.texts["parameter"]
    if "ec" not in codes.texts:
        return
    places = pd.Index(_USED).get_indexer(codes.texts).astype(np.int8)[codes.codes]
    rows = np.flatnonzero((places >= 0) & readings.is_open)
    stations = readings.texts["station_id"]
    groups = readings.numbers["arrival"][rows].astype(np.int64) * len(stations.distinct) + stations.codes[rows]
    table = _samples(readings, rows, places[rows], groups)
    if table.empty:
        return

    def hold(held: Sequence[str], wrong: pd.Series, message: str) -> None:
        if wrong.any():
            is_wrong = np.isin(places[rows], [_USED.index(code) for code in held]) & np.isin(groups, wrong.index[wrong])
            readings.close(rows[is_wrong], Verdict(HELD, "likely_other_unit", f"{message}; {_ADVICE}"))

    def gap(expected: np.ndarray | pd.Series, ec_scale: float = 1) -> pd.Series:
        with np.errstate(divide="ignore", invalid="ignore"):
            gaps = np.log(np.asarray(expected) / (table["ec"].to_numpy() * ec_scale))
        return pd.Series(gaps).groupby(table.index.to_numpy()).median().abs()

    from_ions = ec_from_ions(_with_sodium(table))
    as_labelled, counts = gap(from_ions) < _AGREE, table[_NEEDED].notna().all(axis=1).groupby(level=0).sum()
    deliveries = as_labelled.index // len(stations.distinct)

    def unless_a_slip(agreeing: pd.Series) -> pd.Series:
        """One odd sample among sound ones is left to the sample checks."""
        is_usual = agreeing.groupby(deliveries).transform("sum") >= as_labelled.groupby(deliveries).transform("sum")
        return agreeing & (is_usual | ((counts * agreeing).groupby(deliveries).transform("max") >= 3))

    if (counts > 0).any() and not as_labelled.all():
        agreeing = gap(ec_from_ions(_with_sodium(as_if_milliequivalents(table)))) < _AGREE
        hold(
            (*MAJOR_IONS, "k", "alkalinity"), unless_a_slip(agreeing), "the ions agree with the file's EC only as meq/L"
        )
        for unit, scale in _EC_UNITS.items():
            hold(
                ["ec"], unless_a_slip(gap(from_ions, scale) < _AGREE), f"EC agrees with the file's ions only as {unit}"
            )
    for code, per_unit in _EC_PER_UNIT.items():
        if table[code].notna().any():
            expected, title = per_unit * table[code].where(table[code] > 0), PARAMETERS[code].title.lower()
            is_plausible = expected.groupby(level=0).median() > _LEAST_EC
            hold(
                ["ec"],
                (gap(expected, 1000) < _FAR_OFF) & (counts == 0) & (table["ec"].groupby(level=0).median() < 200),
                f"EC agrees with the file's {title} only as mS/cm",
            )
            hold(
                ["ec"],
                (gap(expected, 0.001) < _FAR_OFF)
                & is_plausible
                & (counts == 0)
                & (table["ec"].groupby(level=0).median() > 60_000),
                f"EC agrees with the file's {title} only as µS/cm",
            )
    ec = table["ec"].groupby(level=0)
    has_no_unit = (
        pd.Series(~readings.texts["raw_unit"].is_filled[rows])[places[rows] == 0]
        .groupby(groups[places[rows] == 0])
        .all()
    )
    hold(
        ["ec"],
        (ec.max() < _LEAST_EC) & (ec.max() > 0) & has_no_unit,
        "EC has no unit, and is as low as it would be in mS/cm",
    )


def _samples(readings: Readings, rows: np.ndarray, places: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """The first samples with EC of each group, which is the index, with each parameter's preferred value."""
    times, distinct = pd.factorize(readings.numbers["sampled_at"][rows])
    keys = groups * len(distinct) + times
    with_ec = pd.Series(groups[places == 0], keys[places == 0])
    with_ec = with_ec[~with_ec.index.duplicated()]
    with_ec = with_ec[with_ec.groupby(with_ec).cumcount() < _SAMPLES_JUDGED]
    samples = with_ec.index.get_indexer(keys)
    used = np.flatnonzero(samples >= 0)
    used = used[np.argsort(-readings.numbers["preference"][rows[used]], kind="stable")]
    values = np.full((len(with_ec), len(_USED)), np.nan)
    values[samples[used], places[used]] = readings.numbers["value"][rows[used]]
    table = pd.DataFrame(values, with_ec.to_numpy(), _USED)
    from_alkalinity = milliequivalents(table, "alkalinity") * PARAMETERS["hco3"].equivalent_mass
    return table.assign(hco3=np.where(table["hco3"].isna(), from_alkalinity, table["hco3"]))


def _with_sodium(ions: pd.DataFrame) -> pd.DataFrame:
    """Many labs give only Na+K, which is what balances the other ions."""
    lacking = -sum(np.sign(PARAMETERS[ion].charge) * milliequivalents(ions, ion) for ion in _NEEDED)
    return ions.assign(
        na=np.where(ions["na"].isna(), np.maximum(lacking, 0) * PARAMETERS["na"].equivalent_mass, ions["na"])
    )
