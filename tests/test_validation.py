"""Every rule that holds a value shows in `validations`, and a workspace can add its own."""

from helpers import NO_TRAINING, deliver, one, read, rows, run

from riverwq.intake import validation

OWN = """
[validations.enough_stations]
expectation = "expect_column_unique_value_count_to_be_between"
column = "station_id"
min_value = 20

[validations.salty]
expectation = "ExpectColumnValuesToBeBetween"
parameter = "cl"
max_value = 100
action = "hold"

[validations.method_given]
expectation = "ExpectColumnValuesToNotBeNull"
column = "method"
"""


def test_every_rule_that_holds_a_value_shows(workspace):
    lines = ["A,2021-03-05,x,87,4", "A,2021-03-05,,,40", "B,,30,,", "C,2021-03-05,30,9,", ",2021-03-05,5,,"]
    deliver(workspace, "march.csv", "\n".join(["station,date,cl,o2,so4", *lines, ""]))
    run(workspace)
    failed = rows(
        workspace,
        "SELECT rule, sum(values_failed) FROM validations WHERE NOT success AND action = 'quarantine' "
        "GROUP BY ALL ORDER BY ALL",
    )
    assert failed == rows(workspace, "SELECT rule, count(*) FROM quarantine GROUP BY ALL ORDER BY ALL")
    assert dict(failed) == {
        "conflicting_replicates": 2,
        "impossible_value": 1,
        "no_station": 1,
        "unreadable_date": 1,
        "unreadable_number": 1,
    }
    assert rows(workspace, "SELECT values_read, values_accepted, values_quarantined FROM deliveries") == [(8, 2, 6)]


def test_own_expectations_hold_flag_and_judge_a_whole_delivery(workspace):
    workspace.settings_file.write_text(NO_TRAINING + OWN)
    deliver(
        workspace, "march.csv", "station,date,parameter,value,method\nA,2021-03-05,cl,300,IC\nB,2021-03-05,so4,300,\n"
    )
    assert run(workspace).is_completed()
    assert rows(workspace, "SELECT parameter, flag FROM measurements") == [("so4", "method_given")]
    assert one(workspace, "SELECT rule FROM quarantine") == "salty"
    failed = rows(workspace, "SELECT rule, checked, bounds FROM validations WHERE NOT success ORDER BY ALL")
    assert failed == [
        ("enough_stations", "delivery", "min_value = 20; found 2"),
        ("method_given", "method", ""),
        ("salty", "cl", "max_value = 100"),
    ]


def test_great_expectations_is_called_as_often_for_many_parameters_as_for_one(monkeypatch):
    calls, results = [], validation.results_of
    monkeypatch.setattr(
        validation, "results_of", lambda rules, batch: calls.append(len(rules)) or results(rules, batch)
    )
    for count in (1, 200):
        read(
            "station,date,parameter,value,unit\n"
            + "".join(f"A,2021-03-05,Compound {number},1,µg/L\n" for number in range(count))
        )
    assert calls == [4, 4]
