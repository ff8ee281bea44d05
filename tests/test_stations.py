"""Stations' groups, former ids and closing dates; and loggers' records, which are no visits."""

import pandas as pd
import pytest
from helpers import deliver, one, rows, run, stored

from schemas.errors import FileRejectedError


def test_former_ids_groups_and_closing_dates(workspace):
    visits = [
        f"{station},2020-{month:02}-05,30"
        for station, months in (("Old", (1, 2)), ("Mill", (3, 4)), ("Weir", (1, 2, 3)))
        for month in months
    ]
    deliver(workspace, "results.csv", "\n".join(["station,date,cl", *visits, ""]))
    deliver(
        workspace, "stations.csv", 'station,group,former id,closed\nMill,"upland; spawning",Old,\nWeir,,,2020-06-30\n'
    )
    run(workspace)
    assert rows(workspace, "SELECT station_id, groups, former_ids, closed::TEXT FROM stations") == [
        ("Mill", "upland, spawning", "Old", None),
        ("Weir", None, None, "2020-06-30"),
    ]
    assert rows(workspace, "SELECT station_id, visits, is_silent FROM completeness") == [
        ("Mill", 4, True),
        ("Weir", 3, False),
    ]

    deliver(workspace, "fix.csv", "station,date,cl\nMill,2020-01-05,3\n")
    deliver(workspace, "reopened.csv", "station,closed\nWeir,\n")
    run(workspace)
    assert rows(workspace, "SELECT station_id, old_value, new_value FROM restatements") == [("Mill", 30, 3)]
    assert one(workspace, "SELECT count(closed) FROM stations") == 0


@pytest.mark.parametrize(("listed", "cause"), [("A,X\nB,X", "former id of both"), ("A,B\nB,A", "in a circle")])
def test_former_ids_that_contradict_each_other_are_refused(listed, cause):
    with pytest.raises(FileRejectedError, match=cause):
        stored(f"station,former id\n{listed}\n")


def test_a_loggers_record_is_published_by_day_and_is_no_visit(workspace):
    hours = pd.date_range("2023-05-16", periods=48, freq="h")
    deliver(workspace, "logger.csv", pd.DataFrame({"station": "A", "time": hours, "EC (µS/cm)": 400 + hours.hour}))
    deliver(workspace, "sample.csv", "station,date,ec\nA,2023-05-16 09:00,450\n")
    deliver(workspace, "logger fix.csv", "station,time,EC (µS/cm)\nA,2023-05-17 23:00,447\n")
    run(workspace)
    assert rows(workspace, "SELECT date::TEXT, mean, minimum, maximum, readings FROM daily_values") == [
        ("2023-05-16", 411.5, 400, 423, 24),
        ("2023-05-17", 412.5, 400, 447, 24),
    ]
    assert rows(workspace, "SELECT value FROM measurements") == [(450,)]
    assert rows(workspace, "SELECT count(*), (SELECT visits FROM completeness) FROM readings") == [(50, 1)]
