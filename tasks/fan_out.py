"""Candidates as Prefect tasks, on threads or on a Dask cluster."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import TaskRunContext
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from riverwq.training.fitting import Recipe, one_thread
from riverwq.training.problem import Problem
from riverwq.training.trials import Trial, TrialRunner, try_recipes
from schemas.errors import RiverwqError

_MOST_WORKERS = 8  # each holds a model of up to some hundred megabytes


class Job:
    """Not a dataclass: Prefect and Dask would each walk through one."""

    def __init__(self, problem: Problem, recipes: list[Recipe]) -> None:
        self.problem, self.recipes = problem, recipes
        self.label = f"{recipes[0].model} for {problem.target}" + (
            " with other parameters" if recipes[0].parameters else ""
        )


@task(task_run_name="try {job.label}", cache_policy=NO_CACHE, persist_result=False)
def try_candidate(job: Job) -> Trial:
    return try_recipes(job.problem, job.recipes)


@contextmanager
def trial_runner(dask: str | None) -> Iterator[TrialRunner]:
    with one_thread(), _task_runner(dask) as runner:

        def run(problem: Problem, jobs: list[list[Recipe]]) -> list[Trial]:
            with _without_callers_arguments():
                futures = [runner.submit(try_candidate, {"job": Job(problem, recipes)}) for recipes in jobs]
            return [future.result() for future in futures]

        yield run


def _without_callers_arguments() -> AbstractContextManager[object]:
    """Prefect sends the calling task's arguments to a cluster, which has no use for them."""
    caller = TaskRunContext.get()
    return caller.model_copy(update={"parameters": {}}) if caller else nullcontext()


def _task_runner(dask: str | None) -> TaskRunner[Any]:
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    if dask is None:
        return ThreadPoolTaskRunner(max_workers=workers)
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise RiverwqError("training.dask needs the `dask` extra: install riverwq with [dask]") from None
    if dask != "local":
        return DaskTaskRunner(address=dask)
    cluster = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    return DaskTaskRunner(cluster_kwargs=cluster)
