"""`riverwq serve`: Prefect's server, its dashboard, and the monthly schedule, in one process to start and stop."""

import asyncio
import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from filelock import FileLock, Timeout
from prefect import get_client
from prefect.runner import Runner
from prefect.settings import get_current_settings

from cli.catch_up import missed_month
from cli.deployments import CATCH_UP, deploy, deployment_name, is_switched_on
from cli.password import chosen_password, password_file
from cli.prefect_home import require_writable
from cli.server import Server, local_server
from schemas.errors import RiverwqError
from schemas.settings import Schedule, Settings
from warehouse.runs import run_records
from warehouse.workspace import Workspace

_WATCH_SECONDS = 2


def serve(workspace: Workspace, settings: Settings, port: int) -> None:
    with _served_once(workspace), local_server(port) as server:
        # For the runs' own processes.
        os.environ.update(PREFECT_API_URL=f"{server.origin}/api", PREFECT_API_AUTH_STRING=server.password)
        asyncio.run(_serve(workspace, settings.schedule, server))


@contextmanager
def _served_once(workspace: Workspace) -> Iterator[None]:
    """A second `serve` would take the first one's runs for leftovers."""
    home = get_current_settings().home
    require_writable(home)
    try:
        held = FileLock(home / f"riverwq-{deployment_name(workspace)}.lock").acquire(blocking=False)
    except Timeout:
        raise RiverwqError(f"Another `riverwq serve` is serving {workspace.root}. Use that one, or stop it.") from None
    with held:
        yield


async def _serve(workspace: Workspace, schedule: Schedule, server: Server) -> None:
    from flows.models import backfill, retrain
    from flows.monthly import monthly

    server.wait()
    # Without prefetching no run starts before its time, which is how the next start knows that it took place.
    runner = Runner(name="riverwq", limit=1, query_seconds=3, prefetch_seconds=0, pause_on_shutdown=False)
    async with get_client() as client:
        deployment = await deploy(client, runner, monthly, workspace, schedule)
        await deploy(client, runner, retrain, workspace)
        await deploy(client, runner, backfill, workspace)
        _say(f"Dashboard: {server.origin}")
        _say(_about_password(server.password))
        if is_switched_on(deployment):
            _say(f"The monthly run is on day {schedule.day} at {schedule.hour:02}:00, {schedule.timezone}.")
            if month := missed_month(run_records(workspace), schedule, datetime.now(UTC)):
                _say(f"The last scheduled run did not take place, so one for {month} starts now.")
                await client.create_flow_run_from_deployment(
                    deployment.id, parameters={"month": month}, tags=[CATCH_UP]
                )
        else:
            _say("The monthly run is switched off in the dashboard.")
    _say("Ctrl-C stops serving.")
    await _run_while_working(runner, server)


async def _run_while_working(runner: Runner, server: Server) -> None:
    """Stop when no run could start. A `serve` that only looks alive would lose a month in silence."""
    running = asyncio.create_task(runner.start())
    try:
        while not running.done():
            server.require_working()
            await asyncio.wait([running], timeout=_WATCH_SECONDS)
    except RiverwqError:
        # Stopping a run gently needs the server, and would retry for minutes. The store is safe from a kill.
        for run in multiprocessing.active_children():
            run.kill()
        raise
    finally:
        running.cancel()
        await asyncio.wait([running])
    running.result()


def _about_password(password: str) -> str:
    settings = get_current_settings()
    if chosen_password(settings):
        return "Password: your PREFECT_SERVER_API_AUTH_STRING"
    if sys.stdout.isatty():  # anything else may be a service's log, which others read
        return f"Password: {password} (kept in {password_file(settings)})"
    return f"Password: the line in {password_file(settings)}"


def _say(line: str) -> None:
    print(line, flush=True)
