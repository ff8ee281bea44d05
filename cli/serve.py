"""`riverwq serve`: Prefect's server, its dashboard, and the monthly schedule, in one process to start and stop."""

import asyncio
import os
import re
from datetime import datetime
from zoneinfo import ZoneInfo

from prefect import get_client
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from cli.server import local_server
from schemas.settings import Schedule, Settings
from warehouse.runs import run_records
from warehouse.workspace import Workspace


def serve(workspace: Workspace, settings: Settings, port: int) -> None:
    with local_server(port) as wait:
        os.environ["PREFECT_API_URL"] = str(get_current_settings().api.url)  # for the runs' own processes
        wait()
        asyncio.run(_serve(workspace, settings.schedule, port))


def missed_month(workspace: Workspace, schedule: Schedule, now: datetime) -> str | None:
    """The latest month whose time has come, if it has had no run. One run takes in all that has piled up."""
    now = now.astimezone(ZoneInfo(schedule.timezone))
    year, month = divmod(12 * now.year + now.month - 1 - ((now.day, now.hour) < (schedule.day, schedule.hour)), 12)
    due = f"{year}-{month + 1:02}"
    done = [record for record in run_records(workspace) if record.command == "run" and record.announced is not None]
    return None if any(record.month[:7] >= due for record in done) else due


async def _serve(workspace: Workspace, schedule: Schedule, port: int) -> None:
    from flows.models import backfill, retrain
    from flows.monthly import monthly

    runner = Runner(name="riverwq", limit=1, query_seconds=3, pause_on_shutdown=True)
    cron = Cron(f"0 {schedule.hour} {schedule.day} * *", timezone=schedule.timezone)
    deployments = [
        await runner.aadd_flow(
            flow,
            name=re.sub(r"[^\w-]", "-", workspace.root.name),
            parameters={"workspace": str(workspace.root)},
            schedule=cron if flow is monthly else None,
            paused=False,
            concurrency_limit=1,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow in (monthly, retrain, backfill)
    ]
    print(f"Dashboard: http://127.0.0.1:{port}")
    print(
        f"The monthly run is on day {schedule.day} at {schedule.hour:02}:00, {schedule.timezone}. "
        "Ctrl-C stops serving.",
        flush=True,
    )
    if month := missed_month(workspace, schedule, datetime.now().astimezone()):
        print(f"{month} has had no run, so one starts now.", flush=True)
        async with get_client() as client:
            await client.create_flow_run_from_deployment(deployments[0], parameters={"month": month})
    await runner.start()
