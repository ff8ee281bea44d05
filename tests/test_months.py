"""Which month a run belongs to, and the arguments that the flows refuse."""

from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from helpers import deliver, run

from flows.models import backfill
from riverwq.training.due import Conditions, why_due
from schemas.errors import UsageError
from schemas.months import month_of_run, run_of_edition
from schemas.records import RunRecord
from schemas.settings import Settings
from warehouse.runs import run_records

TODAY = date(2026, 12, 20)


def record(month, command="run", started_at="2026-12-05", has_published=True):
    announced = {} if has_published else None
    return RunRecord(1, command, f"{month}-01", "", "", None, started_at=started_at, announced=announced)


@pytest.mark.parametrize(
    ("asked", "scheduled", "earlier", "month"),
    [
        (None, "2026-11-05", [record("2026-10")], "2026-11"),  # it started late
        (None, "2026-11-05", [record("2026-12")], "2026-12"),
        (None, "2027-01-05", [], "2026-12"),  # it was started early, by hand
        ("2026-11", "2026-12-20", [record("2026-11")], "2026-11"),
        ("2026-11", "2026-12-20", [record("2026-12", has_published=False)], "2026-11"),
        (None, "2026-12-05", [record("2027-12")], "2026-12"),  # release 1.0.0 accepted a mistyped year
        ("2026-12", "2026-12-20", [record("2027-12")], "2026-12"),
    ],
)
def test_the_month_of_a_run(asked, scheduled, earlier, month):
    assert f"{month_of_run(asked, date.fromisoformat(scheduled), TODAY, earlier):%Y-%m}" == month


@pytest.mark.parametrize(
    ("asked", "cause"), [("2027-01", "in the future"), ("2026-10", "riverwq edition 2026-10"), ("Dec", "YYYY-MM")]
)
def test_a_month_that_a_run_cannot_have(asked, cause):
    with pytest.raises(UsageError, match=cause):
        month_of_run(asked, TODAY, TODAY, [record("2026-11")])


def test_a_training_dated_in_the_future_does_not_put_off_the_next():
    now = Conditions(month=TODAY, samples=100, settings_hash="", definition="", libraries="")
    last = replace(now.recorded(1, "ec", "trained", "", None), month=date(2027, 12, 1))
    assert why_due(now, last, pd.DataFrame(), Settings()) == "its last training was dated in the future"


def test_an_edition_ends_with_its_month():
    records = [record("2026-11"), record("2026-11", "review", "2026-11-30"), record("2026-11", "review", "2026-12-01")]
    assert run_of_edition(records, date(2026, 11, 1)) is records[1]
    with pytest.raises(UsageError, match="have an edition are: 2026-11"):
        run_of_edition([*records, record("2026-12", has_published=False)], date(2026, 12, 1))


def test_the_flows_refuse_wrong_arguments_plainly_and_record_nothing(workspace, tmp_path):
    run(workspace, "2024-02")
    path, root = deliver(workspace, "march.csv", "station,date,cl\nA,2021-03-05,30\n"), str(workspace.root)
    refusals = {
        "riverwq.toml has no [sources.lbo]": run(workspace, "2024-02", files=[str(path)], source="lbo"),
        "2199-12 is in the future": run(workspace, "2199-12"),
        "2024-01 is before the month of the last run": run(workspace, "2024-01"),
        "The first month to replay, 2023-05, is later": backfill("2023-05", "2023-01", root, return_state=True),
        f"{tmp_path} is not a workspace": backfill("2023-01", "2023-05", str(tmp_path), return_state=True),
    }
    for start, state in refusals.items():
        assert state.is_failed() and state.message.startswith(start)
    assert len(run_records(workspace)) == 1 and not (workspace.store / "commits").exists()
