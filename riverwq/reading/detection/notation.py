"""How a table writes its dates and numbers: which part is the day, the decimal mark, and codes for no result."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riverwq.reading.cells.column import Cells, matches
from riverwq.reading.plan import Doubt, Effect, Results
from riverwq.reading.spelling.dates import parse_date, possible_orders
from riverwq.reading.spelling.numbers import EITHER, Numbers, decimal_mark
from riverwq.reading.table import Table
from schemas.errors import FileRejectedError, Suggestion
from schemas.sources import Source

_NO_RESULT_CODE = r"^-9{3,6}([.,]0+)?$"
_POSITIVE_CODE = r"^9{4,6}([.,]0+)?$"
_LEAST_CODES = 3
_FAR_BELOW_A_THOUSAND = 500
_CODES_NOT_LIMITS = (-1, -9, -88, -99)  # these usually mean no result
_MOST_LIMITS = 30  # of one parameter; more negative numbers than that may be an instrument's noise around zero
_LEAST_NEGATIVES, _LEAST_NEGATIVE_SHARE = 10, 0.005


def date_orders(table: Table, days: Cells, settled: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """For each separator, which part is the day; and those of the orders that this table itself shows."""
    fitting: dict[str, dict[str, list[int]]] = {}
    for code, text in enumerate(days.texts):
        if (found := possible_orders(text)) and found[1]:
            kind = found[1][0] if len(found[1]) == 1 and found[1] != ["ymd"] else "either"
            fitting.setdefault(found[0], {"dmy": [], "mdy": [], "either": []})[kind].append(code)

    def example(codes: list[int]) -> str:
        row = int(np.isin(days.codes, codes).argmax())
        return f"row {table.row_numbers[row]} has {days.text(row)}"

    orders = {mark: _order(mark, dates, settled.get(mark), example) for mark, dates in fitting.items()}
    return orders, {mark: order for mark, order in orders.items() if fitting[mark].get(order)}


def fits_order(days: Cells, order: str) -> bool:
    """A header may still say dd/mm/yyyy after a spreadsheet has saved its cells month first."""
    others = [dict.fromkeys("./- ", other) for other in ("dmy", "mdy")]
    unread = [text for text in days.texts if not parse_date(text, dict.fromkeys("./- ", order))]
    return not any(parse_date(text, other) for text in unread for other in others)


def _order(mark: str, dates: dict[str, list[int]], settled: str | None, example: Callable[[list[int]], str]) -> str:
    day_first, month_first, either = dates.values()
    cause = None
    if mark == ".":  # dotted dates are day first, unless several show otherwise; one alone may be a typing error
        if len(month_first) == 1 and either and not day_first and settled != "mdy":
            cause = f"only {example(month_first)}, month first, and {example(either)}"
        settled = settled or "dmy"
    elif day_first and month_first:
        cause = f"{example(day_first)}, day first, and {example(month_first)}, month first"
    elif not (day_first or month_first or settled):
        cause = f"{example(either)}, and no date shows which part is the day"
    if cause:
        choices = [
            Suggestion("", "date_order", "dmy", why="if the day comes first"),
            Suggestion("", "date_order", "mdy", why="if the month does"),
        ]
        raise FileRejectedError(f'{cause}; set the source\'s date_order to "dmy", "mdy" or "ymd"', choices)
    if day_first or month_first:
        return "mdy" if len(month_first) > len(day_first) else "dmy"
    return settled or "dmy"


def no_result_codes(table: Table, columns: list[Results]) -> list[str]:
    """Codes for no result, such as -9999, that the table has at least three times."""
    counts: Counter[str] = Counter()
    for cells in (table.columns[results.position] for results in columns):
        for code in np.flatnonzero(matches(cells.distinct, _NO_RESULT_CODE)) if cells.has_prefix("-999") else ():
            counts[re.split("[.,]", cells.distinct[code].as_py())[0]] += cells.counts[code]
    return [text for text, count in counts.items() if count >= _LEAST_CODES] + _positive_codes(table, columns)


def _positive_codes(table: Table, columns: list[Results]) -> list[str]:
    """9999 may be a real result in one column, but not again and again in several."""
    columns_with: Counter[str] = Counter()
    for cells in (table.columns[results.position] for results in columns if not results.is_long):
        for code in np.flatnonzero(matches(cells.distinct, _POSITIVE_CODE)) if cells.has_prefix("9999") else ():
            columns_with[re.split("[.,]", cells.distinct[code].as_py())[0]] += cells.counts[code] >= _LEAST_CODES
    return [text for text, count in columns_with.items() if count > 1]


def with_decimals(
    table: Table, columns: list[Results], source: Source, settled: str | None
) -> tuple[list[Results], str | None]:
    """The mark in cells such as 1,234: by the setting, the column, the table, and then the source's earlier files."""
    votes = [table.numbers(results.position, source).votes for results in columns]
    whole = np.sum(votes, axis=0)
    of_table = decimal_mark(whole) or (None if whole.any() else settled)

    def mark_of(results: Results) -> str:
        numbers = table.numbers(results.position, source)
        if _has_both_marks(numbers) and not source.decimal:
            return EITHER
        known = source.decimal or decimal_mark(numbers.votes) or of_table
        return known or _point_unless_in_doubt(table, results, source, whole)

    return [replace(results, decimal=mark_of(results)) for results in columns], decimal_mark(whole)


def _has_both_marks(numbers: Numbers) -> bool:
    """A column that mixes both decimal marks, and is nearly all far below a thousand, has no thousands separators."""
    if not numbers.votes.all():
        return False
    sure = numbers.plain_values[~numbers.ambiguous[numbers.cells.codes]]
    return bool(np.nanpercentile(np.abs(sure), 90, method="higher") < _FAR_BELOW_A_THOUSAND)


def _point_unless_in_doubt(table: Table, results: Results, source: Source, votes: np.ndarray) -> str:
    numbers = table.numbers(results.position, source)
    doubtful = numbers.ambiguous
    # 1.234 is in doubt only where decimal commas are likely, or among whole numbers in the hundreds.
    plain = numbers.with_point[~doubtful & ~np.isnan(numbers.with_point)]
    is_among_hundreds = not votes.any() and (plain >= 100).sum() > len(plain) / 2
    if not (table.separator == ";" or votes[1] > votes[0] or is_among_hundreds):
        doubtful = doubtful & (np.abs(numbers.with_comma) < np.abs(numbers.with_point))
    if doubtful.any():
        row = int(doubtful[numbers.cells.codes].argmax())
        raise FileRejectedError(
            f"row {table.row_numbers[row]} has {numbers.cells.text(row)} under {table.title(results.position)!r}, and "
            "nothing shows whether that mark is a decimal or a thousands separator; "
            'set the source\'s decimal to "." or ","',
            [Suggestion("", "decimal", mark, why=f"if one and a half is written 1{mark}5") for mark in ".,"],
        )
    return "."


def negative_doubts(
    table: Table, columns: list[Results], effects: Mapping[int, tuple[Effect, ...]], source: Source
) -> Iterator[Doubt]:
    """Some databases write a non-detect as its limit with a minus sign. The same few negative numbers then recur."""
    if source.negative_means:
        return
    amounts = [found for results in columns for found in _negative_amounts(table, results, effects, source)]
    negatives = Counter((one.code, value) for one in amounts for value in one.values)
    total = sum(label.count for results in columns for label in results.labels)
    least = max(_LEAST_NEGATIVES, _LEAST_NEGATIVE_SHARE * total)
    noise = sum(len(one.values) for one in amounts if one.is_noise)
    if noise >= max(least, negatives.total() / 2):
        cause = f"{negatives.total():,} results are negative, and look like an instrument's noise around zero"
        yield Doubt(f"{cause}. They are held")
    elif sum(count for count in negatives.values() if count >= 3) >= max(least, 0.8 * negatives.total()):
        (code, value), count = negatives.most_common(1)[0]
        parameters = {parameter for (parameter, _), times in negatives.items() if times >= 3}
        has_many_sizes = max(Counter(parameter for parameter, _ in negatives).values()) > _MOST_LIMITS
        is_sure = len(parameters) > 1 and value not in _CODES_NOT_LIMITS and not has_many_sizes
        yield Doubt(
            f"{negatives.total():,} results are negative, and the same numbers recur ({code} is {value:g} in {count:,} "
            "rows). They look like non-detects, written as minus their limit. They are held",
            (Suggestion("", "negative_means", "<", is_sure),),
        )


class _Negatives(NamedTuple):
    code: str
    values: list[float]
    is_noise: bool


def _negative_amounts(
    table: Table, results: Results, effects: Mapping[int, tuple[Effect, ...]], source: Source
) -> Iterator[_Negatives]:
    """For each label, the results that cannot be negative, are so, and have no mark to explain it."""
    numbers = table.numbers(results.position, source)
    if not ((numbers.with_point < 0).any() or (numbers.with_comma < 0).any()):
        return
    codes, _ = table.labels(results.position, results.label_columns, source)
    values = numbers.values(results.decimal)
    is_negative = (values < 0) & np.array([label.is_an_amount for label in results.labels])[codes]
    for at in results.beside.get("censoring", ()):
        is_negative &= np.array([not effect.censoring for effect in effects[at]])[table.columns[at].codes]
    for place in np.unique(codes[is_negative]).tolist():
        label, is_own = results.labels[place], codes == place
        negatives = values[is_own & is_negative]
        is_noise = label.is_series or _is_noise(negatives, values[is_own])
        yield _Negatives(label.conversion.parameter.code, negatives.tolist(), is_noise)


def _is_noise(negatives: np.ndarray, values: np.ndarray) -> bool:
    """Noise lies on both sides of zero, where a lab with a limit of 0.05 reports next to nothing from 0 to 0.05."""
    usual = float(np.median(negatives))
    near_zero = int(np.count_nonzero((values >= 0) & (values < -usual)))
    has_many_sizes = len(np.unique(negatives)) > _MOST_LIMITS
    return has_many_sizes or (near_zero >= len(negatives) / 2 and usual not in _CODES_NOT_LIMITS)
