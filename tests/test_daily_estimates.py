"""Daily estimates and loads in a workspace."""

from datetime import date

import pandas as pd
import pytest
from helpers import deliver, one, river, rows, run, stored, workspace_at

from flows.withdraw import withdraw
from riverwq.demo import synthetic_discharge
from warehouse.store import Store

SAMPLES = river(stations=2, months=120, last=date(2023, 10, 1))
DISCHARGE = synthetic_discharge(SAMPLES).query("station == 'SYN-01'")
ESTIMATES = "SELECT date, estimate FROM daily_estimates WHERE station_id = 'SYN-01' AND parameter = 'ec' ORDER BY date"


def between(frame, first, last):
    return frame[frame["date"].between(first, last)]


def stored_in_last_commit(workspace):
    return {name.removesuffix(".parquet") for name in Store(workspace).commits[-1].files}


def test_a_gauged_station_month_by_month(tmp_path, server):
    workspace = workspace_at(tmp_path, '[training]\ntargets = ["daily"]\n[flow]\ngauges = { SYN-02 = "Nowhere" }')
    samples = SAMPLES[["station", "date", "ec", "cl"]]
    deliver(workspace, "samples.csv", between(samples, "2000", "2023-07-31"))
    deliver(workspace, "gauge.csv", between(DISCHARGE, "2000", "2023-07-31"))
    assert run(workspace).is_completed()
    board = dict(rows(workspace, "SELECT model, status FROM leaderboard WHERE target = 'daily'"))
    assert board == dict.fromkeys(
        ["flow process", "WRTDS", "WRTDS-Kalman", "M5P", "GP", "last sample", "interpolation"], "ok"
    )
    assert rows(workspace, "SELECT DISTINCT model FROM daily_estimates") == rows(workspace, "SELECT model FROM models")
    assert (
        one(workspace, "SELECT DISTINCT note FROM gauged_series WHERE station_id = 'SYN-02'")
        == "Nowhere has no daily discharge"
    )
    loads = "SELECT parameter, max(water_year), count(load_kg_per_day) FROM loads GROUP BY ALL ORDER BY ALL"
    assert rows(workspace, loads) == [("cl", 2022, 8), ("ec", 2022, 0)]
    assert (
        one(workspace, "SELECT count(*) FROM load_changes WHERE concentration_lower_90 < concentration_upper_90") == 2
    )
    before = rows(workspace, ESTIMATES)

    deliver(workspace, "august.csv", between(samples, "2023-08-01", "2023-08-31"))
    deliver(workspace, "gauge_august.csv", between(DISCHARGE, "2023-08-01", "2023-09-20"))
    run(workspace)
    after = rows(workspace, ESTIMATES)
    assert [day for day, _ in after] == list(pd.date_range("2013-11-01", "2023-09-20").date)
    assert after[:3000] == before[:3000] and "loads" not in stored_in_last_commit(workspace)
    assert one(workspace, "SELECT value FROM metrics WHERE split = 'live' AND metric = 'count'") == 2

    commits = len(Store(workspace).commits)
    run(workspace)
    assert len(Store(workspace).commits) == commits

    deliver(workspace, "gauge_october.csv", between(DISCHARGE, "2023-09-21", "2023-10-31"))
    deliver(workspace, "correction.csv", samples.iloc[[20]].assign(ec=lambda rows: 1.2 * rows["ec"]))
    run(workspace, retrain=False)
    assert rows(workspace, loads)[0] == ("cl", 2023, 9)
    assert dict(rows(workspace, ESTIMATES))[samples["date"][20].date()] == pytest.approx(
        1.2 * samples["ec"][20], rel=0.1
    )

    withdraw("samples.csv", str(workspace.root))
    assert rows(workspace, "SELECT (SELECT count(*) FROM daily_estimates), count(*) FROM loads") == [(0, 0)]


@pytest.mark.parametrize("sampled", ["cl", "ec"])
def test_each_months_file_may_have_daily_discharge_beside_its_sample(sampled):
    days = DISCHARGE.merge(SAMPLES[["station", "date", sampled]], how="left")
    days.loc[days["date"].isin(pd.to_datetime(["2023-08-02", "2023-08-03"])), "discharge"] = -3, -999
    months = (between(days, f"2023-{month}-01", f"2023-{month}-31").to_csv(index=False) for month in ("07", "08"))
    standing = stored(*months).standing
    assert standing.groupby(["parameter", "is_series"]).size().to_dict() == {
        ("discharge", True): 61,
        (sampled, False): 2,
    }


def test_three_years_at_a_nearby_gauge_are_served_and_one_failure_holds_back_no_other(tmp_path, server, monkeypatch):
    from tasks import daily

    def update(series, *arguments, real=daily.update_estimates):
        return 1 / 0 if series.parameter == "cl" else real(series, *arguments)

    monkeypatch.setattr(daily, "update_estimates", update)
    workspace = workspace_at(tmp_path, '[training]\ntargets = ["daily"]\n[flow]\ngauges = { SYN-02 = "SYN-01" }')
    deliver(workspace, "samples.csv", SAMPLES.query("station == 'SYN-02'").tail(36)[["station", "date", "ec", "cl"]])
    deliver(workspace, "gauge.csv", DISCHARGE.tail(1200))
    assert "Estimating cl at SYN-02 failed" in run(workspace).message
    served = "SELECT parameter, model, max(date), bool_and(estimate BETWEEN lower_90 AND upper_90) FROM daily_estimates"
    assert rows(workspace, f"{served} GROUP BY ALL") == [("ec", "flow process", date(2023, 10, 31), True)]
    assert "WRTDS needs over 100" in one(workspace, "SELECT loads_note FROM gauged_series WHERE parameter = 'ec'")
