"""A column of results to a ledger of values in stored units."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from riverwq.reading.cells import Cells, combinations
from riverwq.reading.conversions import SPELLED_UNITS, Conversion, conversion, spelled_unit
from riverwq.reading.layout import Layout, Results
from riverwq.reading.ledger import CENSORING, FLAG, PARAMETER, RAW_UNIT, Ledger
from riverwq.reading.names import DERIVED, Meaning, understand, understand_code, understand_unit
from riverwq.reading.numbers import Numbers, qualifier_of, read_numbers, why_unreadable
from riverwq.reading.rows import Rows, plain_numbers, written_times
from riverwq.reading.words import BRACKETS, VOCABULARY, by_key, key
from schemas.parameters import CODES

_TEST_GROUPS = set(map(key, VOCABULARY["test_groups"]))
_FRACTIONS = by_key(VOCABULARY["fractions"])


@dataclass(frozen=True)
class Label:
    """One way in which the column names a result, and how it was understood."""

    text: str
    conversion: Conversion | None  # None for a parameter that is not used
    limit_scale: float = np.nan
    raw_unit: str = SPELLED_UNITS[0]


@dataclass
class Column:
    """A column of results, cut down to the rows that name a parameter that is used."""

    results: Results
    kept: np.ndarray
    labels: list[Label]
    label_codes: np.ndarray
    numbers: Numbers
    unused: dict[str, int]


def label_column(results: Results, rows: Rows, layout: Layout) -> Column:
    columns, count = rows.body.columns, len(rows.misshapen)
    kept = np.arange(count, dtype=np.int32)
    unused: dict[str, int] = {}
    blank = Cells.repeating("", count)
    names = [rows.cells(layout.roles.get("code")) or blank, *_name_columns(rows, layout)]
    unit, *beside = (rows.cells(results.companions.get(role)) or blank for role in ("unit", "basis", "fraction"))
    beside.insert(0, _limit_units(results, rows, layout) or blank)
    declared = {key(name): spec for name, spec in layout.source.parameters.items()}
    if results.meaning is None:
        codes, named = combinations([unit, *names])
        used = np.array([_meaning(texts[0], texts[1], texts[2:], declared)[0] is not None for texts in named])
        for texts, number in zip(named, np.bincount(codes) * ~used, strict=True):
            if number and (name := next(filter(None, texts[:0:-1]), "")):
                unused[name] = unused.get(name, 0) + int(number)
        kept = kept[used[codes] | rows.misshapen]
    else:
        names = [blank]

    numbers = read_numbers(columns[results.position].take(kept), layout.source, rows.body.typed)
    parts = [numbers.by_row(numbers.suffixes), *(cells.take(kept) for cells in (unit, *beside, *names))]
    codes, distinct = combinations(parts)
    labels = [_label(texts, results, layout, declared) for texts in distinct]
    return Column(results, kept, labels, codes, numbers, unused)


def _name_columns(rows: Rows, layout: Layout) -> list[Cells]:
    """A test names the parameter only in rows with no analyte: that of Alkalinity may be Carbonate."""
    columns = [(key(layout.header[at]), rows.body.columns[at]) for at in layout.roles.get("parameter", [])]
    analytes = [cells for name, cells in columns if name not in _TEST_GROUPS and "code" not in name]
    has_analyte = np.any([cells.map(lambda text: bool(text.strip("0123456789"))) for cells in analytes], axis=0)
    return [cells.blanked(has_analyte) if name in _TEST_GROUPS else cells for name, cells in columns]


def _limit_units(results: Results, rows: Rows, layout: Layout) -> Cells | None:
    """From their own column, or else from the limits' cells or header."""
    limits = results.companions.get("detection_limit")
    if "limit_unit" in results.companions or not (limits or results.detection_limit):
        return rows.cells(results.companions.get("limit_unit"))
    cells = rows.cells(limits) or Cells.repeating(results.detection_limit, len(rows.misshapen))
    in_header = "".join(BRACKETS.findall(layout.header[limits[0]])) if limits else ""
    numbers = read_numbers(cells, layout.source)
    suffixes = numbers.by_row(numbers.suffixes)
    units = [next((text for text in (own, in_header) if understand_unit(text).unit), "") for own in suffixes.texts]
    return Cells(suffixes.codes, pa.array(units, "string"))


def _meaning(unit: str, code: str, names: tuple[str, ...], declared: dict[str, str]) -> tuple[Meaning | None, bool]:
    """What a long table's row names, and whether the source has overruled its unit."""
    for name in filter(None, (code, *names)):
        if unit and key(unit).isalnum() and (spec := declared.get(key(name + unit))):
            return understand(spec), True
        if spec := declared.get(key(name)):
            return understand(spec), False
    if code.removesuffix(".0").isdecimal():
        return understand_code(code), False
    return next(filter(None, map(understand, names)), None), False


def _label(texts: tuple[str, ...], results: Results, layout: Layout, declared: dict[str, str]) -> Label:
    suffix, unit, limit_unit, basis, fraction, code, *names = texts
    meaning, overruled = (results.meaning, False) if results.meaning else _meaning(unit, code, tuple(names), declared)
    written = suffix or unit or results.unit
    name = [layout.title(results.position)] if results.meaning else [*names, code, fraction]
    text = " ".join(filter(None, [*name, written and f"[{written}]", basis]))
    if meaning is None:
        return Label(text, None)
    fraction = _FRACTIONS.get(key(fraction), fraction)
    if fraction == "particulate" and meaning.name != "tss":
        return Label(text, replace(conversion(meaning), set_aside="the particulate fraction is not used"))
    # A non-detect may give its unit only beside its limit.
    stated = written or ("" if meaning.unit else limit_unit)
    own = conversion(meaning, "" if overruled else stated, basis, fraction, unit, results.unit)
    if suffix and own.fault:
        fault = f"{suffix!r} after the number is a slip, or a unit that is unknown"
        return replace(
            _label(("", *texts[1:]), results, layout, declared), text=text, conversion=replace(own, fault=fault)
        )
    limit = conversion(meaning, limit_unit, basis, fraction, written) if limit_unit and not overruled else own
    return Label(text, own, np.nan if limit.fault or limit.set_aside else limit.scale, spelled_unit(own))


def read_column(column: Column, rows: Rows, layout: Layout, sampled_at: np.ndarray, decimal: str, sheet: str) -> Ledger:
    numbers, kept = column.numbers, column.kept
    written = numbers.values(decimal)
    censoring, flag = _remarks(column, rows, layout)
    blank = numbers.missing[numbers.cells.codes]
    readable = ~np.isnan(written) | ((censoring >= 0) & (blank | numbers.by_row(numbers.remarks).map(bool)))
    # Words in a row with no date are a footer, or a repeated header.
    is_value = readable | (~blank & ~np.isnat(sampled_at[kept]))
    if column.results.meaning is None:
        names = rows.body.columns[(layout.roles.get("parameter") or layout.roles["code"])[0]]
        is_value |= (rows.misshapen & names.map(bool))[kept]

    at, codes = kept[is_value], column.label_codes[is_value]
    known = [label.conversion or Conversion("") for label in column.labels]

    def of_label(values: list[float] | list[int] | list[bool], dtype: type = float) -> np.ndarray:
        return np.array(values, dtype)[codes]

    value = written[is_value] * of_label([c.scale for c in known]) + of_label([c.shift for c in known])
    censoring, flag = censoring[is_value], flag[is_value]
    no_bound = (censoring >= 0) & (np.isnan(value) | (value == 0))
    if no_bound.any():
        limits = _limits(column, rows, layout, decimal)[is_value] * of_label(
            [label.limit_scale for label in column.labels]
        )
        value[no_bound] = np.where(limits > 0, limits, np.nan)[no_bound]
    preference = of_label([c.preference for c in known], np.int8)
    flag[(preference >= DERIVED) & (flag < 0)] = FLAG.categories.get_loc("derived")

    titles = list(dict.fromkeys(layout.title(results.position) for results in layout.results))
    values = {
        "station_id": rows.stations.take(at),
        "sampled_at": sampled_at[at],
        "parameter": pd.Categorical.from_codes(
            of_label([_place(c.parameter) for c in known], np.int8), dtype=PARAMETER
        ),
        "value": value,
        "censoring": pd.Categorical.from_codes(censoring, dtype=CENSORING),
        "flag": pd.Categorical.from_codes(flag, dtype=FLAG),
        "preference": preference,
        "spelling": of_label([_spelling(label) for label in column.labels], np.int32),
        "depth": plain_numbers(rows, layout, "depth")[at].astype(np.float32),
        "source_sheet": _constant([sheet], sheet, len(at)),
        "source_row": rows.body.row_numbers[at],
        "source_column": _constant(titles, layout.title(column.results.position), len(at)),
        "raw_unit": pd.Categorical.from_codes(
            of_label([RAW_UNIT.categories.get_loc(label.raw_unit) for label in column.labels], np.int8), dtype=RAW_UNIT
        ),
        "raw_value": Cells(numbers.cells.codes[is_value], numbers.cells.distinct).to_series(),
    }
    ledger = Ledger.of(pd.DataFrame(values, copy=False))
    _close_by_row(ledger, rows, layout, at)
    for code, found in enumerate(known):
        if found.set_aside:
            ledger.set_aside(codes == code, found.set_aside)
        if found.fault:
            advice = "correct the file, or state the unit in the source's `columns` or `parameters`"
            ledger.hold(readable[is_value] & (codes == code), "unknown_unit", f"{found.fault}; {advice}")
    ledger.hold(~readable[is_value], "unreadable_number", lambda held: held["raw_value"].map(why_unreadable))
    return ledger


def _close_by_row(ledger: Ledger, rows: Rows, layout: Layout, at: np.ndarray) -> None:
    def shifted(held: pd.DataFrame) -> list[str]:
        advice = "a stray or lost separator shifted it, or the file is cut off"
        return [f"{rows.body.misshapen[number]}: {advice}" for number in held["source_row"]]

    def undated(held: pd.DataFrame) -> list[str]:
        cells = [cells for cells in written_times(rows, layout) if cells]
        written = [" ".join(part.text(row) for part in cells).strip() for row in at[held.index]]
        return [f"{text!r} cannot be read as a date and time" if text else "the row has no date" for text in written]

    ledger.hold(rows.misshapen[at], "shifted_row", shifted)
    for reason, left_out in rows.left_out.items():
        ledger.set_aside(left_out[at], reason)
    # A row with no station either is left for validation to name as such.
    is_undated = ledger.values["sampled_at"].isna() & ledger.values["station_id"].notna()
    ledger.hold(is_undated.to_numpy(), "unreadable_date", undated)


def _remarks(column: Column, rows: Rows, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Codes of each row's censoring and flag, from its own cell or else from those beside it."""
    censoring, flag = np.full((2, len(column.kept)), -1, np.int8)
    positions = column.results.companions.get("censoring", [])
    beside = [(layout.title(at), rows.body.columns[at].take(column.kept)) for at in positions]
    for header, cells in (*beside, ("", column.numbers.by_row(column.numbers.remarks))):
        remarks = [qualifier_of(text, header, layout.source) for text in cells.texts]
        unknown = [text for text, remark in zip(cells.texts, remarks, strict=True) if remark is None]
        if unknown and not layout.preset:
            marks = ", ".join(repr(text[:20]) for text in unknown[:5])
            layout.notes.append(f"under {header!r}, {marks} changed nothing; the source's `remarks` can say otherwise")
        for codes, dtype in ((censoring, CENSORING), (flag, FLAG)):
            if ((found := dtype.categories.get_indexer(remarks).astype(np.int8)) >= 0).any():
                np.copyto(codes, found[cells.codes], where=found[cells.codes] >= 0)
    return censoring, flag


def _limits(column: Column, rows: Rows, layout: Layout, decimal: str) -> np.ndarray:
    beside = [rows.body.columns[at].take(column.kept) for at in column.results.companions.get("detection_limit", [])]
    limits = np.full(len(column.kept), np.nan)
    for cells in (*beside, Cells.repeating(column.results.detection_limit, len(column.kept))):
        limits = np.where(np.isnan(limits), read_numbers(cells, layout.source, rows.body.typed).values(decimal), limits)
    return limits


def _place(code: str) -> int:
    return CODES.index(code) if code else -1


def _spelling(label: Label) -> int:
    """Equal for replicates, and different for one result that is given in two ways."""
    return (
        zlib.crc32(key(label.text.split("[")[0]).encode() + repr(label.conversion and label.conversion.scale).encode())
        >> 1
    )


def _constant(categories: list[str], text: str, rows: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(rows, categories.index(text), np.int16), categories)
