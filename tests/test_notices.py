"""Notices through a real notification block, to a webhook on loopback."""

import json

import pandas as pd
import pytest
from helpers import CLEAN, NINE, NO_TRAINING, deliver, http_server, river, rows, run
from prefect.blocks.notifications import CustomWebhookNotificationBlock

from cli.main import main
from riverwq.report.news import events, fresh_events, news_of
from schemas.records import RunRecord

BLOCK = '[notices]\nblock = "custom-webhook/river"\n'


@pytest.fixture
def outages():
    """The statuses that the webhook answers with before it works."""
    return []


@pytest.fixture
def notices(workspace, outages):
    received = []

    def answer(request):
        notice = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        if outages:
            return outages.pop(), {}, b""
        received.append(notice)
        return 200, {}, b""

    with http_server(answer) as url:
        block = CustomWebhookNotificationBlock(
            name="river", url=f"{url}/secret-token", json_data={"subject": "{{subject}}", "body": "{{body}}"}
        )
        block.save("river", overwrite=True)
        workspace.settings_file.write_text(NO_TRAINING + BLOCK)
        yield received


def visits(*months, station="A", values=CLEAN):
    return "".join([f"station,date,{NINE}\n", *(f"{station},2023-{month:02}-05,{values}\n" for month in months)])


def test_a_quiet_month_sends_nothing_and_a_worse_class_is_told_once(workspace, notices):
    deliver(workspace, "autumn.csv", visits(10, 11, station="<!channel>"))
    run(workspace, "2023-12")
    assert notices == []
    deliver(workspace, "december.csv", visits(12, station="<!channel>", values=CLEAN.replace("0.1", "4", 1)))
    run(workspace)
    run(workspace)
    (notice,) = notices
    assert notice["body"].startswith("Station ‹!channel› worsened from excellent to poor on 2023-12-05")


def test_a_silent_station_is_told_once(workspace, notices):
    deliver(workspace, "spring.csv", visits(3, 4, 5))
    for month in ("2023-06", "2023-10", "2023-11"):
        run(workspace, month)
    assert [notice["body"] for notice in notices] == ["Station A is silent: it was last sampled on 2023-05-05"]


def test_a_rejected_file_and_a_new_champion_are_told(workspace, notices):
    workspace.settings_file.write_text(f'[training]\ntargets = ["ec_forecast"]\n{BLOCK}')
    deliver(workspace, "past.csv", river()[["station", "date", "ec"]])
    deliver(workspace, "empty.csv", "")
    run(workspace)
    (notice,) = notices
    assert notice["subject"] == "River water quality, 2024-01: the run failed"
    assert "empty.csv was rejected: it is empty" in notice["body"] and "New champion of ec_forecast" in notice["body"]


def test_a_run_that_cannot_start_is_told(workspace, notices):
    deliver(workspace, "spring.csv", visits(12))
    run(workspace)
    (workspace.store / "commits" / "000001" / "readings.parquet").unlink()
    run(workspace)
    assert "Commit 000001 is damaged" in notices[0]["body"]


def test_a_block_that_does_not_exist_fails_the_run_after_publishing(workspace):
    workspace.settings_file.write_text(NO_TRAINING + BLOCK.replace("river", "gone"))
    deliver(workspace, "spring.csv", visits(3, 4, 5))
    assert "notices.block" in run(workspace).message
    assert workspace.report.exists()


def test_a_notice_that_the_webhook_refused_is_sent_by_the_next_run(workspace, notices, outages):
    deliver(workspace, "spring.csv", visits(3, 4, 5))
    outages.append(500)
    assert run(workspace).is_failed() and notices == []
    ((status, message),) = rows(workspace, "SELECT status, message FROM runs")
    assert status == "failed" and "500" in message and "secret-token" not in message
    assert run(workspace).is_completed() and run(workspace).is_completed()
    assert [notice["body"] for notice in notices] == ["Station A is silent: it was last sampled on 2023-05-05"]


def test_wrong_settings_are_told_where_the_last_good_ones_said(workspace, notices, capsys):
    run(workspace)
    workspace.settings_file.write_text(f"{NO_TRAINING}evry_months = 2\n{BLOCK}")
    assert main(["-w", str(workspace.root), "run"]) == 2
    (notice,) = notices
    assert notice["subject"].endswith("the run failed") and "training.evry_months" in notice["body"]
    capsys.readouterr()
    assert main(["-w", str(workspace.root), "status"]) == 0
    assert "UTC, failed\nriverwq.toml: training.evry_months" in capsys.readouterr().out


def test_an_upgrade_that_also_reads_a_rejected_file_is_told_once():
    changes, month = pd.DataFrame({"step": [4, 4], "cause": ["upgrade", "re-reading"]}), "2024-03-01"
    known = events([], changes)
    fresh = fresh_events(known, [])
    assert news_of(known, [], month, fresh).to_dict("records") == [{"arrival": 4, "is_fresh": True}]
    told = RunRecord(1, "run", month, settings="{}", libraries="", flow_run_id=None, announced=fresh)
    assert fresh_events(events([], changes[::-1]), [told]) == {}
