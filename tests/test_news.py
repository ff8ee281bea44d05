"""What counts as news in a month's report, when files are sent again or load late."""

from helpers import CLEAN, NINE, deliver, run

FOUL = CLEAN.replace("0.1,", "9,", 1)


def test_a_months_news_adds_up_and_a_value_sent_again_is_none(workspace):
    def tiles(month):
        run(workspace, month)
        return [f"<b>{count}</b>New exceedances" in workspace.report.read_text() for count in range(4)].index(True)

    quarter = f"station,date,{NINE}\nA,2023-10-05,{FOUL}\nA,2023-11-05,{FOUL}\nA,2023-12-05,{CLEAN}\n"
    deliver(workspace, "quarter.csv", quarter)
    assert tiles("2024-01") == 2
    deliver(workspace, "fix.csv", "station,date,cl\nA,2023-12-05,900\n")
    assert tiles("2024-01") == 3
    deliver(workspace, "year.csv", f"{quarter}A,2024-01-05,{FOUL}\n")
    assert tiles("2024-02") == 1


def test_a_rejected_file_is_news_once_it_loads(workspace):
    deliver(workspace, "lab/odd.csv", f"Wo,Wer,date,{NINE}\nA,Eva,2023-12-05,{CLEAN}\n")
    assert run(workspace).is_failed()
    workspace.settings_file.write_text('[training]\ntargets = []\n[sources.lab.columns]\nWo = "station"')
    assert "1 file: 9 values accepted" in run(workspace).message


def test_a_station_worsens_once_however_often_its_values_are_sent(workspace):
    history = f"station,date,{NINE}\nA,2023-11-05,{CLEAN}\nA,2023-12-05,{FOUL}\nNew,2023-12-05,{CLEAN}\n"
    for month, added, count in (("2024-01", "", 1), ("2024-02", f"New,2024-01-05,{CLEAN}", 0)):
        deliver(workspace, f"{month}.csv", history + added)
        assert run(workspace, month).is_completed()
        assert f"<b>{count}</b>Worsening stations" in workspace.report.read_text()
