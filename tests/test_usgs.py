"""Fetching from a stand-in for USGS's APIs, on loopback, through USGS's real client."""

import hashlib
import json
from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest
from dataretrieval import configuration, waterdata
from helpers import NO_TRAINING, data_tables, deliver, http_server, one, rows, run

from riverwq.intake.usgs import new_reply
from schemas.records import Delivery, utc_now

HEADER = (
    "Location_Identifier,Activity_Media,Activity_StartDate,Activity_StartTime,Activity_StartTimeZone,Result_Characteristic,"
    "Result_Measure,Result_MeasureUnit,ProviderName,Result_CharacteristicGroup,Org_Type,LastChangeDate,USGSpcode\n"
)


def row(chloride=12.5, day="2023-11-07", time="10:30:00"):
    return f"USGS-00000001,Water,{day},{time},EST,Chloride,{chloride},mg/L,USGS,Inorganics,Federal,2023-12-01,00940\n"


def reply(*results):
    return 200, {"Content-Type": "text/csv"}, "".join([HEADER, *results]).encode()


def table(chloride=12.5):
    return reply(row(chloride))


def fetch_from(workspace, url, stations=("00000001",), more="since = 2020-01-01"):
    block = f'stations = {list(stations)}\nbase_url = "{url}"\nretries = 2\nretry_seconds = 0\n{more}\n'
    workspace.settings_file.write_text(f"{NO_TRAINING}[sources.creek.usgs]\n{block}")


def query_of(request):
    return parse_qs(urlsplit(request.path).query)


@pytest.fixture
def usgs(workspace):
    """Gives the replies that are queued, and then the last of them again."""
    replies, asked = [], []

    def answer(request):
        asked.append(query_of(request))
        return replies.pop(0) if len(replies) > 1 else replies[0]

    with http_server(answer) as url:
        fetch_from(workspace, url)
        yield replies, asked


def test_a_trailing_window_catches_a_correction(workspace, usgs):
    replies, asked = usgs
    replies += [table(), table(), table(125)]
    for month in ("2024-01", "2024-02", "2024-03"):
        assert run(workspace, month).is_completed()
    assert [query["activityStartDateLower"] for query in asked] == [["2020-01-01"], ["2023-01-01"], ["2023-01-01"]]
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
def test_an_id_that_never_gave_data_is_told_and_is_no_delivery(workspace, usgs, body):
    usgs[0].append((200, {}, body))
    assert "USGS has no samples for USGS-00000001 since 2020-01-01. Check its id" in run(workspace).message
    assert rows(workspace, "FROM deliveries") == []


def test_a_later_fetch_replaces_its_whole_window(workspace, usgs):
    old, moved, dropped = row(5, "2021-02-03"), row(12.5), row(20, "2023-12-05")
    usgs[0].extend([reply(old, moved, dropped), reply(row(12.5, time="11:00:00")), reply(old, moved, dropped)])
    standing = "SELECT strftime(sampled_at, '%Y %H:%M'), value FROM measurements ORDER BY sampled_at"
    run(workspace, "2024-01")
    first = rows(workspace, standing)
    assert run(workspace, "2024-02").is_completed()
    assert rows(workspace, standing) == [("2021 10:30", 5), ("2023 11:00", 12.5)]
    assert (20, None) in rows(workspace, "SELECT old_value, new_value FROM restatements")
    assert run(workspace, "2024-03").is_completed()
    assert rows(workspace, standing) == first and len(first) == 3


def test_a_return_to_an_earlier_reply_is_delivered_once():
    earlier, delivered = [], []
    for content in (b"A", b"A", b"B", b"A", b"A", b"B", b"A", b"A"):
        delivered.append(bool(new := new_reply(content, earlier)))
        if new:
            number, key = len(earlier), hashlib.sha256(new).hexdigest()
            earlier.append(Delivery(key, number, number, "1.csv", utc_now(), date.today(), status="accepted"))
    assert delivered == [True, False, True, True, False, True, True, False]


def test_failing_stations_starve_no_other_and_a_long_first_fetch_goes_in_pieces(workspace):
    periods = []

    def answer(request):
        query = query_of(request)
        if query["monitoringLocationIdentifier"] != ["USGS-00000001"]:
            return 503, {}, b"down"
        periods.append((*query["activityStartDateLower"], *query.get("activityStartDateUpper", [])))
        return reply(row(day=periods[-1][0]))

    with http_server(answer) as url:
        fetch_from(workspace, url, ["5", "6", "7", "8", "00000001"], "since = 1960-06-01")
        assert len(run(workspace).message.splitlines()) == 4
    assert periods == [("1960-06-01", "1984-12-31"), ("1985-01-01", "2009-12-31"), ("2010-01-01",)]
    assert one(workspace, "SELECT count(*) FROM measurements") == 3


def test_daily_values_are_fetched_page_by_page_and_the_key_is_kept_nowhere(workspace, monkeypatch):
    def answer(request):
        assert "X-Api-Key" not in request.headers  # the client sends it to USGS's own host alone
        is_second = "cursor" in request.path
        value = {
            "time_series_id": "t", "monitoring_location_id": "USGS-00000001", "parameter_code": "00010",
            "statistic_id": "00003", "time": f"2023-12-0{1 + is_second}", "value": f"{4 + is_second}.5",
            "unit_of_measure": "degC", "approval_status": "Approved", "qualifier": ["ESTIMATED"] if is_second else None,
        }  # fmt: skip
        links = [] if is_second else [{"rel": "next", "href": "items?cursor=2"}]
        return 200, {}, json.dumps({"features": [{"id": value["time"], "properties": value}], "links": links}).encode()

    def get_daily(real=waterdata.get_daily, **arguments):
        keys.append(configuration.api_key())
        return real(**arguments)

    keys = []
    monkeypatch.setenv("API_USGS_PAT", "made-up-key")
    monkeypatch.setattr(waterdata, "get_daily", get_daily)
    with http_server(answer) as url:
        fetch_from(workspace, url, more='since = 2020-01-01\nservices = ["daily"]')
        state = run(workspace)
    assert state.is_completed(), state.message
    assert rows(workspace, "SELECT station_id, day(date), mean FROM daily_values ORDER BY date") == [
        ("USGS-00000001", 1, 4.5),
        ("USGS-00000001", 2, 5.5),
    ]
    assert keys == ["made-up-key"] and rows(workspace, "FROM samples") == []
    assert "made-up-key" not in repr([data_tables(workspace), rows(workspace, "FROM runs")])
    assert not any(b"made-up-key" in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())
