"""People's decisions, by `review` and through held_values.csv."""

import pandas as pd
import pytest
from helpers import NO_TRAINING, deliver, one, rows, run

from flows.review import review
from flows.withdraw import withdraw
from schemas.errors import UsageError
from tasks.run import error_of
from warehouse.store import Store

MARCH = "station,date,o2,cl,so4,Xy\nA,2021-03-05,31,300,x,5\n"
OXYGEN, CHLORIDE, SULPHATE = "d1r2c3", "d1r2c4", "d1r2c5"
STANDING = "SELECT parameter, value FROM measurements WHERE parameter IN ('o2', 'cl', 'so4') ORDER BY ALL"


@pytest.fixture
def march(workspace):
    deliver(workspace, "lab/march.csv", MARCH)
    assert run(workspace).is_completed()
    return workspace


def decide(workspace, decision, *ids, reason="checked with the lab"):
    return review(decision, list(ids), reason, "Duty scientist", str(workspace.root), return_state=True)


def answer(workspace, name, **columns):
    held = pd.read_csv(workspace.held_values, dtype=str)
    deliver(workspace, name, held.assign(**columns))
    return run(workspace)


def test_decisions_outlast_a_re_reading_and_a_file_sent_again_and_can_be_taken_back(march):
    for decision, reading in (("accept", OXYGEN), ("reject", CHLORIDE), ("dismiss", SULPHATE)):
        assert decide(march, decision, reading).is_completed()
    march.settings_file.write_text(f'{NO_TRAINING}[sources.lab.columns]\nXy = "ca"\n')
    deliver(march, "lab/quarter.csv", f"{MARCH}A,2021-04-05,,,,6\n")
    assert run(march).is_completed()
    assert rows(march, STANDING) == [("o2", 31)]
    assert rows(march, "SELECT DISTINCT is_resolved FROM quarantine") == [(True,)]
    assert rows(march, "SELECT reading_id, decision, reason, decided_by, decided_at IS NOT NULL FROM decisions")[0] == (
        OXYGEN, "accept", "checked with the lab", "Duty scientist", True,
    )  # fmt: skip

    assert decide(march, "undo", OXYGEN, CHLORIDE).is_completed()
    assert rows(march, STANDING) == [("cl", 300)]
    assert rows(march, "SELECT reading_id FROM decisions WHERE is_in_force") == [(SULPHATE,)]
    changes = "SELECT parameter, old_value, new_value FROM restatements WHERE cause = 'decision' ORDER BY arrival, 1"
    assert rows(march, changes) == [("cl", 300, None), ("cl", None, 300), ("o2", 31, None)]


def test_a_wrong_decision_names_its_id_and_stores_nothing(march):
    commits = len(Store(march).commits)
    for decision, ids, reason, cause in (
        ("accept", [OXYGEN, "d9r9"], "seen", "d9r9: there is no such reading"),
        ("accept", [SULPHATE], "seen", f"{SULPHATE}: it has no usable value"),
        ("dismiss", [CHLORIDE], "seen", "only a held reading"),
        ("undo", [OXYGEN], "seen", "no decision on it"),
        ("accept", [OXYGEN], " ", "needs a reason"),
    ):
        error = error_of(decide(march, decision, *ids, reason=reason))
        assert isinstance(error, UsageError) and cause in str(error)
    assert len(Store(march).commits) == commits


def test_held_values_csv_carries_decisions_which_go_when_it_is_withdrawn(march):
    assert (
        f"{OXYGEN}: the decision 'acept'"
        in answer(march, "slip.csv", decision=["acept", "dismiss"], reason="seen").message
    )
    assert rows(march, "FROM decisions") == []
    assert answer(
        march, "answer.csv", decision=["Accept", "dismiss"], reason="seen", decided_by="The lab"
    ).is_completed()
    assert rows(march, STANDING) == [("cl", 300), ("o2", 31)]
    assert rows(march, "SELECT DISTINCT decided_by FROM decisions") == [("The lab",)]
    withdraw("answer.csv", str(march.root))
    assert (rows(march, STANDING), one(march, "SELECT count(*) FROM quarantine WHERE NOT is_resolved")) == (
        [("cl", 300)],
        2,
    )


def test_an_answer_keeps_the_meaning_of_its_reading(workspace):
    header = "Station,Date,NO3-N,NO2-N,NOx-N,pH field,pH lab,Caffeine (ng/L)"
    deliver(workspace, "april.csv", f"{header}\n007,2023-04-03 09:30:20,1.0,0.5,l.5,7.9,7.l,2.0.0\n")
    run(workspace)
    # As a spreadsheet saves it: without the id's zeros and the seconds, and with the date its own way.
    state = answer(
        workspace, "answer.csv", corrected_value=["20", "1.5", "7.1"], station_id="7", sampled_at="03/04/2023 09:30"
    )
    assert state.is_completed(), state.message
    found = rows(workspace, "SELECT parameter, round(value, 2) FROM measurements ORDER BY ALL")
    assert found == [("caffeine", 0.02), ("no2", 1.64), ("no3", 4.43), ("nox", 1.5), ("ph", 7.9)]
    assert rows(
        workspace, "SELECT count(*), bool_and(is_resolved), (SELECT count(*) FROM samples) FROM quarantine"
    ) == [(3, True, 1)]


def test_a_rejection_holds_for_its_own_result_alone_and_outlasts_its_file(workspace):
    header = "station,date,parameter,value,unit\n"
    deliver(workspace, "first.csv", f"{header}A,2021-03-05,Zinc,5,mg/L\nA,2021-03-05,Chloride,20,mg/L\n")
    run(workspace)
    assert decide(workspace, "reject", "d1r2", "d1r3").is_completed()
    deliver(workspace, "second.csv", f"{header}A,2021-03-05,Zinc,5,ug/L\nA,2021-03-05,Chloride,20.0,mg/L\n")
    run(workspace)
    withdraw("first.csv", str(workspace.root))
    assert rows(workspace, "SELECT parameter, value FROM measurements") == [("zn", 5)]


def test_the_labs_answer_to_the_held_values_is_read_in_its_own_units(workspace):
    header = "Station,Date,EC (mS/cm),NO3-N (mg/L),NH4-N (µg/L)"
    deliver(workspace, "april.csv", f"{header}\nMill,2023-04-18,0.6l,-1.5,-130\nMill,2203-05-18,0.5,1,100\n")
    run(workspace)
    held = pd.read_csv(workspace.held_values, dtype=str).replace({"2203-05-18 00:00:00": "2023-05-18"})
    deliver(
        workspace, "answer.csv", held.assign(corrected_value=held["raw_value"].str.strip("-").str.replace("l", "1"))
    )
    assert run(workspace).is_completed()
    april = rows(workspace, "SELECT ec, round(no3, 2), round(nh4, 3) FROM samples ORDER BY sampled_at")[0]
    assert april == (610, 6.64, 0.167)
    assert rows(workspace, "SELECT count(*), bool_and(is_resolved) FROM quarantine") == [(6, True)]


def test_next_months_equal_value_releases_no_undated_one(workspace):
    deliver(workspace, "december.csv", "station,date,parameter,value\nC,2023-12-05,cl,30\nC,,nh4,<0.05\n")
    deliver(workspace, "january.csv", "station,date,parameter,value\nC,2024-01-05,nh4,<0.05\n")
    run(workspace)
    assert one(workspace, "SELECT is_resolved FROM quarantine") is False
