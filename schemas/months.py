"""Months as users type them, and which month a run belongs to."""

import re
from collections.abc import Iterable
from datetime import date

from schemas.errors import UsageError
from schemas.records import RunRecord

_MONTHS_LISTED = 24


def parse_month(text: str) -> date:
    if not (found := re.fullmatch(r"(1[89]\d\d|2[01]\d\d)-(0?[1-9]|1[0-2])", text)):
        raise UsageError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2024-03.")
    return date(int(found[1]), int(found[2]), 1)


def month_of_run(asked: str | None, scheduled: date, today: date, earlier: Iterable[RunRecord]) -> date:
    """A run publishes all that is stored, so it cannot take the name of a month that is over or has not begun."""
    latest = last_month(earlier, today)
    if asked is None:  # a scheduled run is of the month that it was scheduled in, unless a later one has had its run
        return max(min(scheduled, today).replace(day=1), latest or date.min)
    if (month := parse_month(asked)) > today:
        raise UsageError(f"{asked} is in the future. A run's month is this one, {today:%Y-%m}, or an earlier one.")
    if latest and month < latest:
        raise UsageError(
            f"{asked} is before the month of the last run, {latest:%Y-%m}, and would be put on later data. "
            f"`riverwq edition {asked} --out DIR` rebuilds that month as it was published."
        )
    return month


def last_month(records: Iterable[RunRecord], today: date) -> date | None:
    """The latest month that has been published. Release 1.0.0 accepted months in the future, which do not count."""
    months = (date.fromisoformat(record.month) for record in records if record.announced is not None)
    return max((month for month in months if month <= today), default=None)


def run_of_edition(records: Iterable[RunRecord], month: date) -> RunRecord:
    """The last run that published that month.

    A review or a retrain has the month of the run before it. One that is made after that month's end is left out,
    so that it cannot change an edition which is closed.
    """
    published = [
        record
        for record in records
        if record.announced is not None and (record.command == "run" or record.started_at[:7] <= record.month[:7])
    ]
    if of_month := [record for record in published if record.month == month.isoformat()]:
        return of_month[-1]
    months = sorted({record.month[:7] for record in published})
    listed = ", ".join(months[-_MONTHS_LISTED:]) or "none yet"
    raise UsageError(f"No run published {month:%Y-%m}. The months that have an edition are: {listed}.")


def months_to_replay(first: str, last: str, today: date) -> tuple[date, date]:
    start, end = parse_month(first), parse_month(last)
    if start > end:
        raise UsageError(f"The first month to replay, {first}, is later than the last, {last}.")
    if end > today:
        raise UsageError(f"{last} is in the future, and only past months can be replayed.")
    return start, end
