"""The parameter, the unit and the value of a table that has a row for each result, from what its columns hold."""

import re

from riverwq.reading.detection.casting import Casting, narrowed, refuse_choice, well_filled
from riverwq.reading.detection.contents import Contents, determines
from riverwq.reading.detection.headers import hints_at, rules_out
from riverwq.reading.spelling.dates import is_date
from riverwq.reading.spelling.names import understand, understand_unit


def find_long_columns(casting: Casting) -> None:
    has_wide_results = any(casting.names_parameter(one) and one.results > 0.5 for one in casting.columns)
    if has_wide_results and not casting.of("value", "parameter"):
        return
    if "unit" not in casting.roles:
        _find_unit(casting)
    if not casting.has_dates and not casting.of("unit", "value", "parameter"):  # a list of stations, or notes
        return
    _find_parameter(casting, has_wide_results)
    if casting.of("parameter", "code"):
        _find_value(casting, has_wide_results)
    if not casting.is_long:
        casting.release(*({"parameter", "unit"} & casting.by_contents))


def _columns_of_words(casting: Casting) -> list[Contents]:
    return [column for column in casting.free if column.results < 0.2]


def _holds_units(column: Contents) -> bool:
    """At least one cell must be clearly a unit, such as mg/L, since C, F and M are also grades and initials."""
    has_sure_unit = any(re.search(r"[/%°]|per|PER|^(?:[muµμnp]M|pp[mb])$", text) for text in column.texts)
    return has_sure_unit and column.share(lambda text: understand_unit(text).unit) > 0.34


def _find_unit(casting: Casting) -> None:
    if units := list(filter(_holds_units, _columns_of_words(casting))):
        units = narrowed(units, lambda one: not hints_at(one.header, "limit"), lambda one: hints_at(one.header, "unit"))
        casting.find("unit", well_filled(units)[0], "its cells are units")


def _find_parameter(casting: Casting, has_wide_results: bool) -> None:
    def known_share(column: Contents) -> float:
        return column.share(lambda text: len(text) > 1 and understand(text, casting.context.catalogue))

    named, words = casting.of("parameter", "code"), _columns_of_words(casting)
    if named:  # a column of descriptions may say more than one of codes
        for column in words:
            says_more = known_share(column) > max(0.2, *map(known_share, named))
            if says_more and determines([column], named[0]) and determines(named, column):
                casting.find("parameter", column, "its cells name parameters")
    elif likely := [one for one in words if known_share(one) >= 0.1 and not _has_one_symbol(one, casting)]:
        casting.find("parameter", max(well_filled(likely), key=known_share), "its cells name parameters")
    elif "unit" in casting.roles and not has_wide_results:
        _find_foreign_parameter(casting, words)


def _has_one_symbol(column: Contents, casting: Casting) -> bool:
    """CO alone is more likely a state or someone's initials than cobalt, unless the table also has units."""
    known = [text for text in column.texts if understand(text, casting.context.catalogue)]
    is_one_symbol = len(known) == 1 and len(known[0]) <= 2 and known[0] != "pH"
    return is_one_symbol and not casting.of("unit", "value") and not hints_at(column.header, "parameter")


def _find_foreign_parameter(casting: Casting, words: list[Contents]) -> None:
    """No name is known, but the parameter is still the column that the unit goes with."""
    unit = casting.of("unit")[0]
    found = [one for one in words if one.share(is_date) < 0.5 and len(one.texts) > 1 and determines([one], unit)]
    found = narrowed(found, lambda one: hints_at(one.header, "parameter"), lambda one: len(one.texts) < one.filled)
    if len(found) == 1 and (len(unit.texts) > 1 or hints_at(found[0].header, "parameter")):
        casting.find("parameter", found[0], "each of its names has one unit")


def _is_a_fact_of_a_place(column: Contents, casting: Casting) -> bool:
    """An easting has one value for each station, also where the column of stations is not yet known."""
    names = [one for one in _columns_of_words(casting) + casting.of("station") if 5 * len(one.texts) <= one.filled]
    return any(determines([name], column) for name in names)


def _find_value(casting: Casting, has_wide_results: bool) -> None:
    for column in casting.free:
        if hints_at(column.header, "limit") and column.numbers > 0.5 and not rules_out(column.header, "limit"):
            casting.give("detection_limit", column, "a word of its header, and its numbers")
        elif hints_at(column.header, "limit") and "limit_unit" not in casting.roles and _holds_units(column):
            casting.give("limit_unit", column, "a word of its header, and its units")
    if "value" in casting.roles or has_wide_results:
        return
    sample = casting.of("station", "date", "time")
    numbers = narrowed(
        well_filled([one for one in casting.free if one.results >= 0.6 and not rules_out(one.header, "value")]),
        lambda one: hints_at(one.header, "value"),
        lambda one: not _is_a_fact_of_a_place(one, casting),
        lambda one: not (sample and determines(sample, one)),  # a coordinate, a depth or a sample's number
        lambda one: not determines(casting.of("parameter", "code"), one),  # a detection limit or a code
        lambda one: not all(map(str.isdecimal, one.texts)),
    )
    if len(numbers) > 1 and not (sample or casting.has_dates):  # a list of the lab's analytes, and not of results
        return
    if len(numbers) > 1:
        raise refuse_choice("value", numbers)
    if numbers:
        casting.find("value", numbers[0], "its numbers change from result to result")
