"""Fetching from a stand-in for the USGS Samples API, on loopback, through USGS's real client."""

from urllib.parse import parse_qs, urlsplit

import pytest
from helpers import NO_TRAINING, deliver, http_server, one, rows, run

HEADER = (
    "Location_Identifier,Activity_Media,Activity_StartDate,Activity_StartTime,Activity_StartTimeZone,Result_Characteristic,"
    "Result_Measure,Result_MeasureUnit,ProviderName,Result_CharacteristicGroup,Org_Type,LastChangeDate,USGSpcode\n"
)


def table(chloride=12.5):
    row = f"USGS-00000001,Water,2023-11-07,10:30:00,EST,Chloride,{chloride},mg/L,"
    row += "USGS,Inorganics,Federal,2023-12-01,00940\n"
    return 200, {"Content-Type": "text/csv"}, (HEADER + row).encode()


@pytest.fixture
def usgs(workspace):
    """Gives the replies that are queued, and then the last of them again."""
    replies, asked = [], []

    def answer(request):
        asked.append(parse_qs(urlsplit(request.path).query))
        return replies.pop(0) if len(replies) > 1 else replies[0]

    with http_server(answer) as url:
        block = f'stations = ["00000001"]\nbase_url = "{url}"\nretries = 2\nretry_seconds = 0\n'
        workspace.settings_file.write_text(f"{NO_TRAINING}[sources.creek.usgs]\n{block}")
        yield replies, asked


def test_a_trailing_window_catches_a_correction(workspace, usgs):
    replies, asked = usgs
    replies += [table(), table(), table(125)]
    for month in ("2024-01", "2024-02", "2024-03"):
        assert run(workspace, month).is_completed()
    assert [query["activityStartDateLower"] for query in asked] == [["1900-01-01"], ["2023-01-01"], ["2023-01-01"]]
    assert asked[0]["monitoringLocationIdentifier"] == ["USGS-00000001"]
    assert rows(workspace, "SELECT station_id, sampled_at::TEXT, old_value, new_value FROM restatements") == [
        ("USGS-00000001", "2023-11-07 10:30:00", 12.5, 125)
    ]
    assert {path.name for path in (workspace.store / "raw").iterdir()} == {
        key for (key,) in rows(workspace, "SELECT delivery_id FROM deliveries")
    }


@pytest.mark.parametrize(
    "fault",
    [
        (503, {}, b"down"),
        (429, {"Retry-After": 0}, b"slow down"),
        (200, {"Content-Length": 9999}, table()[2]),
        (200, {}, table(125)[2].split(b"5,mg/L")[0]),
        (200, {}, b"<html>Maintenance</html>"),
    ],
    ids=["outage", "rate limit", "connection cut", "row cut", "web page"],
)
def test_what_can_pass_later_is_tried_again(workspace, usgs, fault):
    usgs[0].extend([fault, table()])
    assert run(workspace).is_completed()
    assert (len(usgs[1]), one(workspace, "SELECT value FROM measurements")) == (2, 12.5)


@pytest.mark.parametrize(("status", "requests"), [(503, 3), (400, 1)])
def test_an_outage_fails_that_source_and_not_the_month(workspace, usgs, status, requests):
    usgs[0].append((status, {}, b"no"))
    deliver(workspace, "lab.csv", "station,date,cl\nA,2023-12-05,30\n")
    state = run(workspace)
    assert state.is_failed() and "USGS" in state.message and "USGS-00000001" in state.message
    assert (len(usgs[1]), one(workspace, "SELECT value FROM measurements")) == (requests, 30)


@pytest.mark.parametrize("body", [b"", HEADER.encode()])
def test_an_empty_reply_is_no_delivery(workspace, usgs, body):
    usgs[0].append((200, {}, body))
    assert run(workspace).is_completed()
    assert rows(workspace, "FROM deliveries") == []
