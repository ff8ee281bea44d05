"""A second column of the same results that keeps their signs: `<1` beside a plain 1, 0.5 or 0."""

import re

import numpy as np

from riverwq.reading.detection.casting import Casting
from riverwq.reading.detection.conditions import UNSURE_MARKS
from riverwq.reading.detection.contents import Contents
from riverwq.reading.detection.headers import hints_at
from riverwq.reading.table import Table

_AGREEMENT = 0.9
_STAND_INS = (1, 0.5, 0)  # the shares of its limit that databases store for a non-detect


def find_signed_copy(table: Table, casting: Casting) -> None:
    """The copy is read in place of the plain numbers. If it is only partly filled, the rows that it fills are held."""
    if not casting.is_long or (value := casting.of("value")[0]).position in casting.declared:
        return
    for column in casting.free:
        if hints_at(column.header, "limit") or not _has_signs(column) or not _is_a_copy(table, column, value):
            continue
        if column.filled >= value.filled:
            casting.release("value")
            casting.find("value", column, f"it has the numbers of {value.header!r} with their signs")
        else:
            casting.give(UNSURE_MARKS, column, f"it has signs that {value.header!r} lacks")
        return


def _has_signs(column: Contents) -> bool:
    has_prefix = column.cells.has_prefix("<") or column.cells.has_prefix(">")
    return has_prefix and column.share(lambda text: re.match(r"[<>]?=?\s*[-.\d]", text)) > 0.5


def _is_a_copy(table: Table, column: Contents, value: Contents) -> bool:
    copied, plain = (table.numbers(one.position, one.source) for one in (column, value))
    is_signed, has_own_sign = (one.by_row(one.remarks).is_filled for one in (copied, plain))
    theirs, ours = copied.plain_values, plain.plain_values
    stands_in = np.isnan(ours) | np.any([np.isclose(ours, share * theirs) for share in _STAND_INS], axis=0)
    agrees = np.where(is_signed, stands_in, np.isclose(ours, theirs))[~np.isnan(theirs)]
    return bool((is_signed & ~has_own_sign).any() and len(agrees) and agrees.mean() >= _AGREEMENT)
