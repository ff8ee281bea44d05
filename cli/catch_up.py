"""Whether the scheduled run was missed while `serve` was down."""

from collections.abc import Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from schemas.records import RunRecord
from schemas.settings import Schedule


def last_scheduled_time(schedule: Schedule, now: datetime) -> datetime:
    zone = ZoneInfo(schedule.timezone)
    today = now.astimezone(zone)
    this_month = datetime(today.year, today.month, schedule.day, schedule.hour, tzinfo=zone)
    if this_month <= now.astimezone(UTC):
        return this_month
    if today.month == 1:
        return this_month.replace(year=today.year - 1, month=12)
    return this_month.replace(month=today.month - 1)


def missed_month(records: Iterable[RunRecord], schedule: Schedule, now: datetime) -> str | None:
    """The month to run now, as YYYY-MM, unless a monthly run has published since the last scheduled time.

    A run on the 2nd does not replace the one scheduled for the 5th, since files arrive in between.
    """
    due = last_scheduled_time(schedule, now)
    due_month, this_month = f"{due:%Y-%m}", f"{now.astimezone(due.tzinfo):%Y-%m}"
    # A month in the future is a typing mistake, or comes from a wrong clock.
    recent = [record for record in records if due_month <= record.month[:7] <= this_month]
    published = [record for record in recent if record.command == "run" and record.announced is not None]
    if any(due <= datetime.fromisoformat(record.started_at).replace(tzinfo=UTC) <= now for record in published):
        return None
    # A flow refuses a month before the last run's.
    return max((record.month[:7] for record in recent), default=due_month)
