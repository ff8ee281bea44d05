"""A workspace's deployments on the server of `riverwq serve`, and what an earlier `serve` left of them."""

import re
from uuid import UUID

from prefect import Flow
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from schemas.settings import Schedule
from warehouse.workspace import Workspace

CATCH_UP = "catch-up"  # the tag of a run that replaces a missed one
FROM_SETTINGS = "from-riverwq-toml"  # the slug of the one schedule that was not added in the dashboard


def deployment_name(workspace: Workspace) -> str:
    """The folder's name, and a digest of its path that tells it from others of that name."""
    return f"{_folder_name(workspace)}-{workspace.key}"


def _folder_name(workspace: Workspace) -> str:
    return re.sub(r"[^\w-]", "-", workspace.root.name)


async def deploy(
    client: PrefectClient, runner: Runner, flow: Flow, workspace: Workspace, schedule: Schedule | None = None
) -> DeploymentResponse:
    """Make or update the flow's deployment. Schedules added in the dashboard stay, and so does a pause."""
    await _remove_unsuffixed(client, flow, workspace)
    name = deployment_name(workspace)
    earlier = await _find(client, flow, name)
    schedules = [
        DeploymentScheduleCreate(**kept.model_dump(include={"schedule", "active", "parameters", "slug"}))
        for kept in (earlier.schedules if earlier else [])
        if kept.slug != FROM_SETTINGS
    ]
    if schedule:
        cron = CronSchedule(cron=f"0 {schedule.hour} {schedule.day} * *", timezone=schedule.timezone)
        schedules.append(DeploymentScheduleCreate(schedule=cron, slug=FROM_SETTINGS))
    # No concurrency limit: a server that is killed never frees the slot. The workspace's lock keeps runs apart.
    deployment_id = await runner.aadd_flow(
        flow,
        name=name,
        parameters={"workspace": str(workspace.root)},
        schedules=schedules,
        paused=bool(earlier and earlier.paused),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    await _clear_leftovers(client, deployment_id)
    deployment = await client.read_deployment(deployment_id)
    if not deployment.paused:
        # The scheduler looks once a minute, and would miss a time that falls before its next look.
        await client.request("POST", "/deployments/{id}/schedule", path_params={"id": deployment_id})
    return deployment


def is_switched_on(monthly: DeploymentResponse) -> bool:
    return not monthly.paused and any(one.active for one in monthly.schedules if one.slug == FROM_SETTINGS)


async def _find(client: PrefectClient, flow: Flow, name: str) -> DeploymentResponse | None:
    try:
        return await client.read_deployment_by_name(f"{flow.name}/{name}")
    except ObjectNotFound:
        return None


async def _remove_unsuffixed(client: PrefectClient, flow: Flow, workspace: Workspace) -> None:
    """Release 1.0 named a deployment after the folder alone. Nothing would take up a run started from it."""
    old = await _find(client, flow, _folder_name(workspace) or "-")
    if old and not old.work_pool_name and old.parameters.get("workspace") == str(workspace.root):
        await client.delete_deployment(old.id)


async def _clear_leftovers(client: PrefectClient, deployment_id: UUID) -> None:
    unfinished = ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]
    for run in await client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment_id]}}),
        flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": unfinished}}}),
    ):
        if run.state and not run.state.is_scheduled():  # Prefect would show it as running for ever
            await client.set_flow_run_state(run.id, Crashed(message="`riverwq serve` stopped during it."), force=True)
        elif run.auto_scheduled or CATCH_UP in run.tags:  # one catch-up run replaces all that were missed
            await client.delete_flow_run(run.id)
