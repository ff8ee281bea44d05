"""Units that a file gets wrong or leaves out, as shown by its own other results."""

from collections.abc import Iterator, Sequence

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
_ROUGHLY = np.log(6)
_LEAST_EC = 3  # µS/cm; purer water than rain
_SAMPLES_JUDGED = 200  # of each station
_MOST_MILLISIEMENS, _SEA_WATER = 200, 60_000  # mS/cm of the strongest brine, and µS/cm of the sea
# The parameters to hold; for each station of each delivery, whether to; and why.
_Finding = tuple[Sequence[str], pd.Series, str]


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

    is_ec = places[rows] == _USED.index("ec")
    has_no_unit = pd.Series(~readings.texts["raw_unit"].is_filled[rows[is_ec]]).groupby(groups[is_ec]).all()
    analyses = table[_NEEDED].notna().all(axis=1).groupby(level=0).sum()  # samples with all the major ions
    findings = [
        *_against_ions(table, analyses, len(stations.distinct)),
        *_against_salinity(table, analyses == 0),
        _too_pure(table, has_no_unit),
    ]
    for held, wrong, message in findings:
        if wrong.any():
            is_wrong = np.isin(places[rows], [_USED.index(code) for code in held]) & np.isin(groups, wrong.index[wrong])
            readings.close(rows[is_wrong], Verdict(HELD, "likely_other_unit", f"{message}; {_ADVICE}"))


def _gap(table: pd.DataFrame, expected: np.ndarray | pd.Series, ec_scale: float = 1) -> pd.Series:
    """How far each group's EC is from what is expected, as the logarithm of a factor."""
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.log(np.asarray(expected) / (table["ec"].to_numpy() * ec_scale))
    return pd.Series(gaps).groupby(table.index.to_numpy()).median().abs()


def _against_ions(table: pd.DataFrame, analyses: pd.Series, station_count: int) -> Iterator[_Finding]:
    from_ions = ec_from_ions(_with_sodium(table))
    as_labelled = _gap(table, from_ions) < _AGREE
    if not analyses.any() or as_labelled.all():
        return
    deliveries = as_labelled.index // station_count

    def unless_a_slip(gap: pd.Series) -> pd.Series:
        """A station that alone disagrees, in one or two samples, is left to the checks of single samples."""
        agreeing = gap < _AGREE
        is_usual = agreeing.groupby(deliveries).transform("sum") >= as_labelled.groupby(deliveries).transform("sum")
        return agreeing & (is_usual | ((analyses * agreeing).groupby(deliveries).transform("max") >= 3))

    in_equivalents = unless_a_slip(_gap(table, ec_from_ions(_with_sodium(as_if_milliequivalents(table)))))
    yield (*MAJOR_IONS, "k", "alkalinity"), in_equivalents, "the ions agree with the file's EC only as meq/L"
    for unit, scale in _EC_UNITS.items():
        yield ["ec"], unless_a_slip(_gap(table, from_ions, scale)), f"EC agrees with the file's ions only as {unit}"
    # No fault in one ion explains so wide a gap, so here the two need not agree closely after the correction.
    is_far_too_high = (_gap(table, from_ions, 0.001) < _ROUGHLY) & (analyses >= 3)
    yield ["ec"], is_far_too_high, "EC is hundreds of times what the file's ions give, so it may be in µS/cm"


def _against_salinity(table: pd.DataFrame, has_no_ions: pd.Series) -> Iterator[_Finding]:
    """Or against dissolved solids."""
    ec = table["ec"].groupby(level=0).median()
    for code, per_unit in _EC_PER_UNIT.items():
        if table[code].notna().any():
            expected, title = per_unit * table[code].where(table[code] > 0), PARAMETERS[code].title.lower()
            is_too_low = (_gap(table, expected, 1000) < _FAR_OFF) & (ec < _MOST_MILLISIEMENS)
            yield ["ec"], is_too_low & has_no_ions, f"EC agrees with the file's {title} only as mS/cm"
            is_too_high = (_gap(table, expected, 0.001) < _FAR_OFF) & (ec > _SEA_WATER)
            yield ["ec"], is_too_high & has_no_ions, f"EC agrees with the file's {title} only as µS/cm"


def _too_pure(table: pd.DataFrame, has_no_unit: pd.Series) -> _Finding:
    highest = table["ec"].groupby(level=0).max()
    is_too_low = (highest > 0) & (highest < _LEAST_EC) & has_no_unit
    return ["ec"], is_too_low, "EC has no unit, and is as low as it would be in mS/cm"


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
