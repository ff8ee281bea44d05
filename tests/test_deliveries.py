"""Files through the monthly flow: corrections, rejections, withdrawals and changed rules."""

import threading
import time

import pytest
from helpers import CLEAN, NINE, NO_TRAINING, deliver, one, rows, run, workspace_at

from flows.withdraw import withdraw
from schemas.errors import UsageError
from tasks.run import error_of
from warehouse.store import Store

MARCH = "station,date,no3,cl\nA,2021-03-05,4.2,30\n"
CORRECTION = "station,date,no3,cl\nA,2021-03-05,0.42,\n"
STANDING = "SELECT parameter, value FROM measurements ORDER BY ALL"


def test_a_correction_stands_when_the_first_file_arrives_again(workspace):
    for name, content in (("march.csv", MARCH), ("fix.csv", CORRECTION), ("march again.csv", MARCH)):
        deliver(workspace, name, content)
        assert run(workspace).is_completed()
    assert rows(workspace, STANDING) == [("cl", 30), ("no3", 0.42)]
    assert rows(workspace, "SELECT old_value, new_value, source_file FROM restatements") == [(4.2, 0.42, "fix.csv")]
    assert len(Store(workspace).commits) == 2


def test_one_samples_results_in_several_files_are_one_sample(workspace):
    deliver(workspace, "field.csv", "station,date,o2\nA,2021-03-05,11\n")
    deliver(workspace, "lab/lab.csv", f"station,date,{NINE}\nA,05.03.2021,{CLEAN.replace(',11,', ',,')}\n")
    run(workspace)
    assert rows(workspace, "SELECT station_id, wqi_class, is_estimate, breaches FROM wqi") == [
        ("A", "excellent", False, 0)
    ]


def test_the_preferred_method_outranks_a_later_arrival(workspace):
    deliver(workspace, "field.csv", "station,date,EC field\nA,2021-03-05,450\n")
    deliver(workspace, "lab.csv", "station,date,EC lab\nA,2021-03-05,470\n")
    run(workspace)
    assert (rows(workspace, STANDING), rows(workspace, "FROM restatements")) == ([("ec", 450)], [])


def test_a_rejected_file_fails_its_own_month_alone(workspace):
    deliver(workspace, "error.csv", "<html>502</html>")
    deliver(workspace, "march.csv", MARCH)
    state = run(workspace)
    assert state.is_failed() and "error.csv was rejected: it is a web page" in state.message
    assert rows(workspace, "SELECT source_file, status FROM deliveries") == [
        ("error.csv", "rejected"),
        ("march.csv", "accepted"),
    ]
    assert run(workspace).is_completed()
    assert rows(workspace, "SELECT status FROM runs") == [("failed",), ("completed",)]


def test_a_rejected_file_is_read_once_its_rules_change(workspace):
    deliver(workspace, "lab/april.csv", "station,date,cl\nA,03/04/2021,30\n")
    assert "date_order" in run(workspace).message
    workspace.settings_file.write_text(f'{NO_TRAINING}[sources.lab]\ndate_order = "dmy"\n')
    assert run(workspace).is_completed()
    assert one(workspace, "SELECT sampled_at::DATE::TEXT FROM samples") == "2021-04-03"


def test_reading_an_old_file_again_does_not_undo_a_correction(workspace):
    first = deliver(workspace, "lab/march.csv", "station,date,no3,Xy\nA,2021-03-05,4.2,55\n")
    deliver(workspace, "fix.csv", CORRECTION)
    run(workspace)
    first.unlink()
    workspace.settings_file.write_text(f'{NO_TRAINING}[sources.lab.columns]\nXy = "so4"\n')
    run(workspace)
    assert rows(workspace, STANDING) == [("no3", 0.42), ("so4", 55)]


def test_a_mistake_in_the_settings_takes_no_values_away(workspace):
    deliver(workspace, "lab/march.csv", MARCH)
    run(workspace)
    workspace.settings_file.write_text(f'{NO_TRAINING}[sources.lab.columns]\ndate = "ignore"\n')
    assert "its earlier reading stands" in run(workspace).message
    assert len(rows(workspace, STANDING)) == 2


def test_a_withdrawn_file_stays_out_until_it_is_brought_back(workspace):
    deliver(workspace, "march.csv", MARCH)
    deliver(workspace, "fix.csv", CORRECTION)
    run(workspace)
    withdraw("fix.csv", str(workspace.root))
    run(workspace)
    assert rows(workspace, STANDING) == [("cl", 30), ("no3", 4.2)]
    assert rows(workspace, "SELECT status FROM deliveries") == [("accepted",), ("withdrawn",)]
    withdraw("fix.csv", str(workspace.root), undo=True)
    assert rows(workspace, STANDING) == [("cl", 30), ("no3", 0.42)]
    assert isinstance(error_of(withdraw("other.csv", str(workspace.root), return_state=True)), UsageError)


def test_a_held_value_is_listed_for_the_lab_until_it_is_sent_again(workspace):
    deliver(workspace, "march.csv", "station,date,o2,cl\n=1+1,2021-03-05,87,30\n")
    run(workspace)
    assert "\n'=1+1,2021-03-05 00:00:00,o2,87,,mg/L," in workspace.held_values.read_text("utf-8-sig")
    assert workspace.held_values.read_text("utf-8-sig").endswith(",d1r2c3,march.csv,,2,o2\n")
    assert rows(
        workspace, "SELECT checked, values_failed FROM validations WHERE NOT success AND action = 'quarantine'"
    ) == [("o2", 1)]
    deliver(workspace, "fix.csv", "station,date,o2\n=1+1,2021-03-05,8.7\n")
    run(workspace)
    assert one(workspace, "SELECT is_resolved FROM quarantine")
    assert len(workspace.held_values.read_text("utf-8-sig").splitlines()) == 1


def test_a_known_station_elsewhere_on_the_map_is_rejected(workspace):
    deliver(workspace, "ours.csv", "station,date,lat,lon,cl\n1,2021-03-05,49.2,28.4,30\n")
    deliver(workspace, "theirs/theirs.csv", "station,date,lat,lon,cl\n1,2021-03-05,51.5,-0.1,90\n")
    assert "`station_prefix`" in run(workspace).message
    workspace.settings_file.write_text(f'{NO_TRAINING}[sources.theirs]\nstation_prefix = "UK-"\n')
    run(workspace)
    assert rows(workspace, "SELECT station_id, cl FROM samples ORDER BY ALL") == [("1", 30), ("UK-1", 90)]


def test_clutter_and_a_file_still_being_copied_are_left_alone(workspace):
    deliver(workspace, "~$march.xlsx", b"\0lock")
    deliver(workspace, ".DS_Store", b"\0\1")
    growing, done = deliver(workspace, "growing.csv", MARCH), threading.Event()

    def copy():
        while not done.wait(0.05):
            with growing.open("a") as file:
                file.write(f"{time.time_ns()},2021-03-05,1,1\n")

    (copying := threading.Thread(target=copy)).start()
    state = run(workspace)
    done.set()
    copying.join()
    assert state.is_completed() and rows(workspace, "FROM deliveries") == []


def test_a_spike_is_flagged_against_its_stations_history(workspace):
    lines = [
        f"{station},2020-{month:02}-05,{level + month / 100}"
        for station, level in (("clean", 0.1), ("dirty", 4))
        for month in range(1, 13)
    ]
    deliver(workspace, "year.csv", "\n".join(["station,date,nh4", *lines, "clean,2021-01-05,4", "dirty,2021-01-05,4"]))
    run(workspace)
    assert rows(workspace, "SELECT station_id, value, flag FROM measurements WHERE flag IS NOT NULL") == [
        ("clean", 4, "unusual")
    ]


@pytest.mark.parametrize("name", ["it's [2021]*", "дані=1", "why?"])
def test_any_folder_name_will_do(tmp_path, server, name):
    workspace = workspace_at(tmp_path / name)
    deliver(workspace, "{march}.csv", MARCH)
    assert run(workspace).is_completed()
    assert rows(workspace, "SELECT DISTINCT status FROM trainings") == [("skipped",)]


def test_rules_that_vanish_stop_the_run_and_a_re_reading_is_news(workspace):
    block = f'{NO_TRAINING}[sources.lab.columns]\nNO3 = "no3 as N"\n'
    workspace.settings_file.write_text(block)
    deliver(workspace, "lab/march.csv", "station,date,NO3\nA,2021-03-05,10\n")
    run(workspace)
    for settings in (block.replace("sources.lab", "sources.lba"), ""):
        workspace.settings_file.write_text(settings)
        error = error_of(run(workspace))
        assert isinstance(error, UsageError) and "[sources.lab.columns], for march.csv" in str(error)
        assert "--confirm-rules" in str(error) and len(Store(workspace).commits) == 1

    workspace.settings_file.write_text(NO_TRAINING)
    assert "Restated 1 value by reading files again" in run(workspace, confirm_rules=True).message
    assert rows(workspace, "SELECT round(old_value, 2), new_value, cause FROM restatements") == [
        (44.27, 10, "re-reading")
    ]
    assert "<b>1</b>Restated values" in workspace.report.read_text()
    assert run(workspace).message == "Arrived nothing new"


def test_many_files_in_one_run_give_what_one_run_each_gives(workspace, tmp_path):
    files = {f"{number:02}.csv": f"station,date,cl\nA,2021-0{number % 3 + 1}-05,{30 + number}\n" for number in range(9)}
    apart = workspace_at(tmp_path / "apart", NO_TRAINING)
    for number, (name, content) in enumerate(files.items()):
        deliver(workspace, name, content)
        deliver(apart, name, content)
        if number % 3 == 2:
            run(apart)
    run(workspace)
    assert (len(Store(workspace).commits), len(Store(apart).commits)) == (1, 9)
    for table, count in (("measurements", 3), ("readings", 9), ("restatements", 6)):
        together = rows(workspace, f"FROM {table} ORDER BY ALL")
        assert len(together) == count and together == rows(apart, f"FROM {table} ORDER BY ALL")
