"""Which column names the station, where no header says so for certain."""

import re

from riverwq.reading.detection.casting import Casting, narrowed, refuse_choice
from riverwq.reading.detection.contents import ROWS_COMPARED, Contents, count_distinct, determines
from riverwq.reading.detection.headers import hints_at, rules_out
from riverwq.reading.spelling.dates import is_clock, is_date
from riverwq.reading.spelling.own_names import split_unit
from riverwq.reading.spelling.words import VOCABULARY, by_key, header_words, key
from riverwq.reading.table import DAY_OF_YEAR

_ANSWERS = by_key(VOCABULARY["answers"])


def find_station(casting: Casting, has_station: bool) -> None:
    """`has_station` says that a title names one, so that only a column named as the station takes its place."""
    columns = [column for column in casting.free if _could_be_station(column, casting)] + casting.of("name")
    named = {one for one in columns if hints_at(one.header, "station")} | set(casting.of("name"))
    if any(_names_stations(one, casting) for one in columns):
        columns = [one for one in columns if not _is_a_spot(one)]
    if not has_station and not casting.has_dates:  # in a list of stations, `id` is the station's
        named |= {one for one in columns if key(one.header) == "id"}
    if has_station or not casting.has_dates:
        columns = [one for one in columns if one in named]
    candidates = [one for one in columns if not _differs_in_each_result(one, casting)]
    columns = [one for one in candidates if one in named or not _numbers_samples(one, casting)]
    columns = narrowed(
        columns, named.__contains__, lambda one: _has_fixed_place(one, casting), lambda one: _recurs(one, casting)
    )
    if not columns:
        return
    columns = _best_at_separating(columns, casting, are_named=named.issuperset(columns))
    if len(columns) > 1 and not _are_one_station(columns, named, casting):
        ids = [one for one in columns if one in named and _is_an_id(one)]
        if all(one not in named and one.numbers > 0.5 for one in columns):
            _refuse_if_words_do_better(columns[0], candidates, casting)
        if len(ids) != 1:
            raise refuse_choice("station", columns)
        columns = ids

    # Of a station's id and its name, the id is the shorter.
    station, *others = sorted(columns, key=lambda one: (not _is_an_id(one), max(map(len, one.texts))))
    if station not in named and station.numbers > 0.5 and not _has_fixed_place(station, casting):
        _refuse_if_words_do_better(station, candidates, casting)
    if others and "name" not in casting.roles and others[-1].numbers < 0.5:
        casting.give("name", others[-1], "it goes with the station")
    evidence = "a word of its header" if station in named else "no other column could be"
    casting.find("station", station, "it has fixed coordinates" if _has_fixed_place(station, casting) else evidence)


def _refuse_if_words_do_better(station: Contents, candidates: list[Contents], casting: Casting) -> None:
    """Bare numbers that recur may be a dilution or a batch. They are in doubt if names tell more results apart."""
    best = _best_at_separating(candidates, casting, are_named=False)
    if station not in best and (words := [one for one in best if one.numbers <= 0.5]):
        raise refuse_choice("station", [*words, station])


def is_outdone(station: Contents, casting: Casting) -> bool:
    """`Sample Location` may hold `Bank` and `Bridge`, beside a `Site Code` that has the many real stations."""
    if casting.of("name") and station.share(_is_a_sentence) > 0.5:  # `Location` may give directions
        return True
    if _is_a_spot(station) and any(_names_stations(one, casting) for one in casting.free):
        return True
    ids = [] if _is_an_id(station) else filter(_is_an_id, casting.free)
    finer = [
        one
        for one in ids
        if len(one.texts) > 2 * len(station.texts) and _recurs(one, casting) and _could_be_station(one, casting)
    ]
    if any(hints_at(one.header, "station") for one in finer):
        return True
    # Each river may have its own stations 1, 2 and 3. A column of finer ids may then be the real station.
    if rivals := [one for one in finer if determines([one], station)]:
        raise refuse_choice("station", [station, *rivals])
    return False


def _is_a_spot(column: Contents) -> bool:
    """Where at the station the sample was taken, as B for the bank or M for midstream."""
    is_letters = all(len(text) <= 2 and text.isalpha() for text in column.texts)
    return is_letters and "location" in header_words(column.header) and not _is_an_id(column)


def _names_stations(column: Contents, casting: Casting) -> bool:
    is_named = hints_at(column.header, "station") and (_is_an_id(column) or "name" in header_words(column.header))
    return is_named and _could_be_station(column, casting)


def _is_a_sentence(text: str) -> bool:
    return len(text.split()) > 8


def _is_an_id(column: Contents) -> bool:
    """German and the Nordic languages join the words, as in `Stasjonskode`."""
    return hints_at(column.header, "identifier") or key(column.header).endswith(("kode", "kod", "nummer"))


def _could_be_station(column: Contents, casting: Casting) -> bool:
    is_hinted = hints_at(column.header, "station")
    is_sparse = column.filled < max(one.filled for one in casting.columns) / 2
    if is_sparse or _answers_a_question(column) or column.share(is_date) + column.share(is_clock) > 0.5:
        return False
    if not is_hinted and (rules_out(column.header, "station") or _follows_parameter(column, casting)):
        return False
    if column.numbers <= 0.5:
        return True
    # Whole numbers are results or counters, unless something says otherwise.
    if column.share(lambda text: re.fullmatch(r"\d+(\.0)?", text)) <= 0.9 or split_unit(column.header)[1].unit:
        return False
    repeats_in_long_table = casting.is_long and len(column.texts) < column.filled and _spans_parameters(column, casting)
    return is_hinted or key(column.header) == "id" or repeats_in_long_table or _has_fixed_place(column, casting)


def _follows_parameter(column: Contents, casting: Casting) -> bool:
    """Each parameter has one text, as it has one digestion or one group of tests."""
    return casting.is_long and len(column.texts) > 1 and determines(casting.of("parameter", "code"), column)


def _spans_parameters(column: Contents, casting: Casting) -> bool:
    """A station's number stands beside several parameters. Numbers that each go with one are results or limits."""
    parameter = casting.of("parameter", "code")[0]
    if len(parameter.texts) == 1:
        return len(column.texts) > 1
    return count_distinct(column, parameter) >= 1.5 * count_distinct(column)


def _answers_a_question(column: Contents) -> bool:
    """Single letters may be stations, where Yes and No are not."""
    return column.share(lambda text: len(text) > 1 and key(text) in _ANSWERS) > 0.5


def _has_fixed_place(column: Contents, casting: Casting) -> bool:
    place = casting.of("latitude", "longitude")
    return bool(place) and all(determines([column], part) for part in place) and determines(place, column)


def _dates(casting: Casting) -> list[Contents]:
    return casting.of("date", "year", "month", "day", DAY_OF_YEAR)


def _recurs(column: Contents, casting: Casting) -> bool:
    """A station is visited on several days, and a sample's number is not."""
    return count_distinct(column, *_dates(casting)) > 1.1 * count_distinct(column)


def _numbers_samples(column: Contents, casting: Casting) -> bool:
    is_serial = key(column.header) == "id" or column.share(lambda text: re.search(r"\d{4}", text)) > 0.5
    has_many_days = casting.has_dates and count_distinct(*_dates(casting)) > 5
    return is_serial and has_many_days and not _recurs(column, casting)


def _differs_in_each_result(column: Contents, casting: Casting) -> bool:
    """In a long table a station has several results, where a record's id has one."""
    has_several = casting.is_long and len(casting.of("parameter", "code")[0].texts) > 1 and column.filled > 3
    if not has_several or hints_at(column.header, "station"):
        return False
    return count_distinct(column) == min(column.filled, ROWS_COMPARED)


def _best_at_separating(columns: list[Contents], casting: Casting, are_named: bool) -> list[Contents]:
    """The station tells a day's results apart. If it takes two named columns to do so, neither is chosen."""
    result = [*_dates(casting), *casting.of("time", "parameter", "code", "depth")]
    separation = {column: count_distinct(column, *result) for column in columns}
    best = max(separation.values())
    if are_named and count_distinct(*columns, *result) > 1.1 * best:
        raise refuse_choice("station", columns)
    return [column for column in columns if separation[column] >= 0.98 * best]


def _are_one_station(columns: list[Contents], named: set[Contents], casting: Casting) -> bool:
    """Whether the columns all identify the same stations, as an id and a name do."""
    first, *others = columns
    go_together = all(determines([one], first) and determines([first], one) for one in others)
    are_likely = all(one in named or _recurs(one, casting) for one in columns)
    return go_together and are_likely and (len(first.texts) > 1 or first in named)
