"""Sheets of one workbook that give the same result."""

import pytest
from helpers import accepted, read, xlsx

from schemas.errors import FileRejectedError


def sheet(*values, first_day=1):
    rows = [["Mill", f"2023-05-{day:02}", value] for day, value in enumerate(values, first_day)]
    return [["Station", "Date", "Turbidity (NTU)"], *rows]


def test_a_raw_and_a_corrected_sheet_are_refused_until_one_is_named():
    book = xlsx(raw=sheet(3.12, *range(10, 35)), edited=sheet(2.12, *range(10, 35)))
    with pytest.raises(FileRejectedError, match="'raw' and 'edited' seem to be versions of one table") as refusal:
        read(book)
    assert [line.value for line in refusal.value.suggestions] == ["raw", "edited"]
    assert accepted(book, sheet="edited")[0] == ("Mill", "2023-05-01", "turbidity", 2.12, None)


def test_one_result_that_two_sheets_give_differently_is_held_and_not_averaged():
    outcome = read(xlsx(early=sheet(5, 3.12), late=sheet(2.12, 6, first_day=2)))
    assert [row[3] for row in outcome.rows] == [5, 6]
    assert list(outcome.held["rule"]) == ["sheets_disagree"] * 2


def test_a_sheet_that_only_repeats_another_changes_nothing():
    whole = [*sheet(*range(10, 35)), ["Mill", "2023-05-01", 12]]  # with a replicate
    assert accepted(xlsx(whole=whole, copy=whole)) == accepted(xlsx(whole=whole))
