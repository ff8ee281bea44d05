"""`riverwq serve`: who gets in, what it deploys and catches up, and being killed. `make drill` kills at 24 points."""

import asyncio
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.request import getproxies

import httpx
import psutil
import pytest
from helpers import NO_TRAINING, RIVERWQ, command, deliver, http_server, one, wait_for, workspace_at
from playwright.sync_api import expect, sync_playwright
from prefect import get_client
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.settings import Settings, get_current_settings, temporary_settings
from prefect.states import Running, Scheduled
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from cli.catch_up import missed_month
from cli.deployments import CATCH_UP, FROM_SETTINGS, deploy, is_switched_on
from cli.loopback import bypass_proxy
from cli.main import main
from cli.password import client_password, password_file, server_password
from cli.prefect_home import explaining_failures
from cli.serve import _about_password
from cli.server import free_port
from flows.monthly import monthly
from schemas.errors import RiverwqError, UsageError
from schemas.records import RunRecord
from schemas.settings import Schedule
from warehouse.runs import run_records

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Service:
    """A workspace with a file waiting and a Prefect home of its own, served as a service manager would."""

    def __init__(self, folder, env=None):
        self.workspace, self.home = workspace_at(folder / "river", NO_TRAINING), folder / "prefect"
        self.port, self.log = free_port(), folder / "service.log"
        self.origin, self.env = f"http://127.0.0.1:{self.port}", {"PREFECT_HOME": str(self.home), **(env or {})}
        self.started = set()
        deliver(self.workspace, "march.csv", "station,date,cl\nA,2021-03-05,30\n")

    def start(self):
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                [RIVERWQ, "serve", "--port", str(self.port)],
                cwd=self.workspace.root,
                env=os.environ | self.env,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.started.add(self.process)

    def tree(self):
        processes = [self.process, *self.process.children(recursive=True)]
        self.started.update(processes)
        return processes

    def wait_for(self, condition):
        def is_reached():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        wait_for(is_reached)

    @property
    def password(self):
        return (self.home / "riverwq-password").read_text().strip()

    def post(self, path, **body):
        login = tuple(self.password.split(":"))
        return httpx.post(f"{self.origin}/api{path}", json=body, auth=login, timeout=30).raise_for_status().json()

    def states(self):
        """Of the runs that the scheduler did not make; none until it serves."""
        if "Ctrl-C" not in self.log.read_text():
            return []
        return [run["state_type"] for run in self.post("/flow_runs/filter") if not run["auto_scheduled"]]

    def has_ended(self):
        self.process.poll()
        return not any(map(is_alive, self.started))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def send(number, processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@contextmanager
def serving(folder, env=None):
    service = Service(folder, env)
    service.start()
    try:
        yield service
    finally:
        with suppress(psutil.NoSuchProcess):
            service.tree()
        send(signal.SIGKILL, service.started)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Behind a proxy that refuses everything. It was killed during its first run, and has caught up since."""
    proxied = []

    def refuse(request):
        proxied.append(request.path)
        return 502, {}, b""

    with http_server(refuse) as proxy:
        env = {"HTTP_PROXY": proxy, "https_proxy": proxy, "All_Proxy": proxy, "NO_PROXY": "", "no_proxy": "lab.test"}
        with serving(tmp_path_factory.mktemp("served"), env) as service:
            service.proxied = proxied
            kill_and_restart(service, "running", "kill -9 of all")
            yield service
            service.tree()
            service.process.terminate()
            assert service.process.wait(60) == 0 and "Traceback" not in service.log.read_text()
            wait_for(service.has_ended, 10)


# Who gets in


def test_it_catches_up_without_the_proxy_and_listens_on_loopback_only(served):
    assert one(served.workspace, "SELECT count(*) FROM measurements") == 1
    assert served.proxied == []
    links = [link for process in served.tree() for link in process.net_connections()]
    assert {link.laddr.ip for link in links if link.status == "LISTEN"} == {"127.0.0.1"}
    assert [run["auto_scheduled"] for run in served.post("/flow_runs/filter")].count(True) >= 1


def test_the_password_is_needed_and_only_its_owner_can_read_it(served):
    for login in (None, ("riverwq", "wrong")):
        assert httpx.post(f"{served.origin}/api/block_documents/filter", auth=login).status_code == 401
    file = served.home / "riverwq-password"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and str(file) in served.log.read_text()
    seen_by_others = [served.log.read_text(), *(" ".join(process.cmdline()) for process in served.tree())]
    assert served.password.split(":")[1] not in "".join(seen_by_others)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),  # through a tunnel
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test", "Origin": "http://localhost.other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(served, headers, status):
    with httpx.Client(base_url=served.origin, headers=headers, auth=tuple(served.password.split(":"))) as client:
        assert [client.get(path).status_code for path in ("/api/admin/version", "/")] == [status, status]


def test_websockets_are_checked_too(served):
    def greet(password, host="127.0.0.1", origin=None):
        url, link = f"ws://{host}:{served.port}/api/events/out", socket.create_connection(("127.0.0.1", served.port))
        with link, connect(url, sock=link, origin=origin, subprotocols=["prefect"]) as ws:
            ws.send(json.dumps({"type": "auth", "token": password}))
            return ws.recv(10)

    assert "auth_success" in greet(served.password, origin=served.origin)
    with pytest.raises(ConnectionClosed):
        greet("riverwq:wrong")
    for stranger in ({"host": "other.test"}, {"origin": "http://other.test"}):
        with pytest.raises(InvalidStatus, match="403"):
            greet(served.password, **stranger)


def test_the_dashboard_works_in_a_browser(served):
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page, refused = playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER).new_page(), []
        page.route(lambda url: not url.startswith(served.origin), lambda route: route.abort())
        page.on("response", lambda response: response.status == 403 and refused.append(response.url))
        page.goto(f"{served.origin}/deployments")
        page.locator("input[type=password]").fill(served.password)
        page.keyboard.press("Enter")
        expect(page.get_by_text("riverwq-backfill").first).to_be_visible(timeout=30_000)
    assert refused == []


@pytest.mark.parametrize("url", ["{origin}/api", None], ids=["the served one", "a temporary one"])
def test_run_logs_in_to_its_server_and_avoids_the_proxy(served, url):
    completed = served.states().count("COMPLETED")
    env = served.env | ({"PREFECT_API_URL": url.format(origin=served.origin)} if url else {})
    result = command("run", cwd=served.workspace.root, env=env)
    assert result.returncode == 0, result.stderr
    assert (served.states().count("COMPLETED"), served.proxied) == (completed + 1, [])


def test_run_says_that_a_password_is_wrong(served, capsys):
    with temporary_settings({"api.url": f"{served.origin}/api", "api.auth_string": "riverwq:wrong"}):
        assert main(["-w", str(served.workspace.root), "run"]) == 2
    assert "refused the password. Set PREFECT_API_AUTH_STRING" in capsys.readouterr().err


def test_a_workspace_is_served_only_once(served, capsys):
    with temporary_settings({"home": served.home}):
        assert main(["-w", str(served.workspace.root), "serve", "--port", str(free_port())]) == 1
    assert "Another `riverwq serve`" in capsys.readouterr().err


def test_the_password_is_made_once_and_stays_on_this_machine(tmp_path):
    def settings(url=None, own=None):
        return Settings(home=tmp_path, api={"url": url}, server={"api": {"auth_string": own}})

    made, file = server_password(settings()), password_file(settings())
    file.chmod(0o644)
    assert server_password(settings(own="")) == made and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert client_password(settings("http://localhost:4200/api")) == made
    assert client_password(settings("https://prefect.test/api")) is None
    own = settings("http://127.0.0.1:4200/api", "me:mine")
    assert server_password(own) == client_password(own) == "me:mine"
    with pytest.raises(UsageError, match="ASCII"):
        server_password(settings(own="me:пароль"))


def test_a_terminal_is_shown_the_password(monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "riverwq:secret" in _about_password("riverwq:secret")


def test_other_hosts_keep_their_proxy_unless_prefect_cannot_use_it(monkeypatch, capsys):
    proxy = "http://127.0.0.1:1"
    monkeypatch.setattr(
        os, "environ", {"Https_Proxy": proxy, "ALL_PROXY": "socks4://127.0.0.1:1", "NO_PROXY": "a.test"}
    )
    bypass_proxy()
    assert getproxies() == {"https": proxy, "no": "a.test,127.0.0.1,localhost,::1"}
    assert "ALL_PROXY is not used" in capsys.readouterr().err


# Prefect's home


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    workspace = workspace_at(tmp_path, NO_TRAINING)
    home = workspace.settings_file / "prefect"  # not even root can write here
    result = command("run", cwd=tmp_path, env={"PREFECT_HOME": str(home)})
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and f"{home}: Not a directory" in line


@pytest.mark.parametrize("arguments", [["run"], ["serve"]])
def test_a_home_on_a_full_disk_is_named(tmp_path, monkeypatch, capsys, arguments):
    workspace_at(tmp_path, NO_TRAINING)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=4096))
    with temporary_settings({"api.url": None}):
        assert main(["-w", str(tmp_path), *arguments]) == 1
    assert f"{get_current_settings().home}: No space left on device" in capsys.readouterr().err


def test_a_disk_that_fills_later_is_named(tmp_path, monkeypatch):
    with pytest.raises(RiverwqError, match="No space left"), explaining_failures(tmp_path):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=0))
        raise httpx.HTTPError("503 Service Unavailable")


# Deployments


def deployed(workspace, day=5):
    async def start():
        async with get_client() as client:
            return await deploy(client, Runner(), monthly, workspace, Schedule(day=day))

    return asyncio.run(start())


@pytest.fixture
def client(server):
    with get_client(sync_client=True) as client:
        yield client


def test_folders_of_one_name_have_their_own_deployments(client, tmp_path):
    north, south = (workspace_at(tmp_path / place / "river") for place in ("north", "south"))
    unsuffixed = client.create_deployment(
        client.create_flow(monthly), "river", parameters={"workspace": str(south.root)}
    )
    first = deployed(north)
    assert unsuffixed in [deployment.id for deployment in client.read_deployments()]
    second = deployed(south)
    workspaces = {deployment.id: deployment.parameters.get("workspace") for deployment in client.read_deployments()}
    assert (workspaces[first.id], workspaces[second.id]) == (str(north.root), str(south.root))
    assert unsuffixed not in workspaces


@pytest.mark.parametrize("slug", [None, "mid-month"])
def test_what_was_set_in_the_dashboard_is_kept(client, workspace, slug):
    first = deployed(workspace)
    client.create_deployment_schedules(
        first.id, [(CronSchedule(cron="0 9 15 * *"), True)], parameters={"retrain": False}, slug=slug
    )
    client.update_deployment_schedule(first.id, first.schedules[0].id, active=False)
    second = deployed(workspace, day=7)
    assert {one.slug: (one.schedule.cron, one.active, one.parameters) for one in second.schedules} == {
        FROM_SETTINGS: ("0 6 7 * *", False, {}),
        slug: ("0 9 15 * *", True, {"retrain": False}),
    }
    assert is_switched_on(first) and not is_switched_on(second)


def test_a_start_clears_what_the_last_serve_left(client, workspace):
    deployment, long_ago = deployed(workspace), datetime(2020, 1, 1, tzinfo=UTC)
    client.request("POST", f"/deployments/{deployment.id}/schedule", json={"start_time": long_ago.isoformat()})
    client.create_flow_run_from_deployment(deployment.id, tags=[CATCH_UP])
    client.create_flow_run_from_deployment(deployment.id, name="killed", state=Running())
    client.create_flow_run_from_deployment(deployment.id, name="asked for", state=Scheduled(scheduled_time=long_ago))

    def past_runs():
        runs = client.read_flow_runs(deployment_filter=DeploymentFilter(id={"any_": [deployment.id]}))
        return {run.name: run.state.type.value for run in runs if run.expected_start_time < datetime.now(UTC)}

    assert len(past_runs()) > 3
    deployed(workspace)
    assert past_runs() == {"killed": "CRASHED", "asked for": "SCHEDULED"}


# Catching up


def record(month, started_at, command="run", has_published=True):
    announced = {} if has_published else None
    return RunRecord(1, command, f"{month}-01", "", "", None, started_at=started_at, announced=announced)


@pytest.mark.parametrize(
    ("records", "now", "missed"),
    [
        ([], "2024-01-05T03:59", "2023-12"),
        ([record("2023-12", "2023-12-05T04:00")], "2024-01-05T03:59", None),
        ([record("2023-12", "2023-12-05T04:00")], "2024-01-05T04:00", "2024-01"),
        ([record("2023-06", "2023-06-05T03:00")], "2024-01-20", "2024-01"),
        ([record("2024-01", "2024-01-05T03:59")], "2024-01-20", "2024-01"),  # an earlier run of the month
        ([record("2024-01", "2024-01-06")], "2024-01-20", None),
        ([record("2024-01", "2024-01-06", has_published=False)], "2024-01-20", "2024-01"),
        ([record("2024-01", "2024-01-06", command="retrain")], "2024-01-20", "2024-01"),
        ([record("2023-12", "2024-01-06")], "2024-01-20", "2024-01"),
        ([record("2025-01", "2024-01-06")], "2024-01-20", "2024-01"),  # a mistyped year
        ([record("2024-01", "2031-01-06")], "2024-01-20", "2024-01"),  # a wrong clock
        ([record("2024-02", "2024-02-01")], "2024-02-03", None),
        ([record("2024-02", "2024-02-01", has_published=False)], "2024-02-03", "2024-02"),
    ],
)
def test_which_month_was_missed(records, now, missed):
    schedule = Schedule(day=5, hour=6, timezone="Europe/Kyiv")  # 04:00 UTC in winter
    assert missed_month(records, schedule, datetime.fromisoformat(now).replace(tzinfo=UTC)) == missed


# The kill drill

ENDED = {"COMPLETED", "CRASHED", "CANCELLED", "FAILED"}
MOMENTS = {
    "starting": lambda service: (service.home / "prefect.db").exists(),
    "scheduled": lambda service: service.states(),
    "pending": lambda service: {"PENDING", "RUNNING"} & set(service.states()),
    "running": lambda service: run_records(service.workspace),
    "stored": lambda service: any(service.workspace.store.rglob("manifest.json")),
    "publishing": lambda service: service.workspace.published.exists(),
}
WAYS = {
    "kill -9 of all": lambda tree: send(signal.SIGKILL, tree),
    "kill -9 of serve": lambda tree: send(signal.SIGKILL, tree[:1]),
    "kill -9 of the server": lambda tree: send(signal.SIGKILL, servers(tree)),
    "SIGTERM to all": lambda tree: send(signal.SIGTERM, tree),
}


def servers(tree):
    return [process for process in tree if is_alive(process) and "cli.server_process" in process.cmdline()]


def kill_and_restart(service, moment, way):
    service.wait_for(lambda: MOMENTS[moment](service))
    password, tree = service.password, service.tree()
    stopping = [service.process, *servers(tree)]
    WAYS[way](tree)
    wait_for(lambda: not any(map(is_alive, stopping)), 60)
    service.start()  # a run that outlives its `serve` may still hold the workspace
    wait_for(lambda: not any(map(is_alive, tree)))
    service.wait_for(lambda: (states := service.states()) and set(states) <= ENDED)
    assert service.password == password


def assert_recovered(service):
    assert run_records(service.workspace)[-1].announced is not None
    assert one(service.workspace, "SELECT count(*) FROM measurements") == 1
    assert not any(deployment["global_concurrency_limit"] for deployment in service.post("/deployments/filter"))


def test_a_serve_that_was_killed_during_a_run_finishes_the_month(served):
    assert served.states().count("CRASHED") == 1
    assert_recovered(served)


@pytest.mark.skipif(not os.environ.get("RIVERWQ_DRILL"), reason="`make drill` runs these")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("moment", MOMENTS)
def test_the_drill(tmp_path, moment, way):
    with serving(tmp_path) as service:
        kill_and_restart(service, moment, way)
        assert_recovered(service)
