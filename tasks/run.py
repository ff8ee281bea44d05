"""One run over one workspace: what its tasks share, and how a task's failure becomes a message."""

import functools
import logging
from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd
from prefect import Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Failed, State

from riverwq.training.targets import Target
from riverwq.wqi import with_wqi
from schemas.errors import RiverwqError
from schemas.settings import Settings
from warehouse.history import History
from warehouse.runs import RunRecord, utc_now
from warehouse.workspace import Workspace

PROGRESS = "riverwq.progress"


class Run:
    """Not a dataclass: Prefect would walk through one, and copy it, for every task."""

    history: History
    record: RunRecord

    def __init__(self, workspace: Workspace, settings: Settings, month: date) -> None:
        self.workspace, self.settings, self.month = workspace, settings, month
        self.earlier: list[RunRecord] = []
        self.problems: list[str] = []  # any of these fails the run, once the rest is published
        self.promotions: list[str] = []
        self.notices: list[str] = []
        self.summary: list[str] = []
        self.last_error: BaseException | None = None
        self._samples: tuple[list[int], pd.DataFrame] | None = None

    def samples(self) -> pd.DataFrame:
        deliveries = list(self.history.store.paths("deliveries.parquet"))
        if self._samples is None or self._samples[0] != deliveries:
            self._samples = deliveries, with_wqi(self.history.samples(), self.settings.wqi)
        return self._samples[1]

    def answers(self, query: str, target: Target) -> pd.DataFrame:
        return self.history.answers(query, target.name, target.definitions(self.settings.wqi))

    def close_record(self) -> None:
        """The outcome so far. It is saved only once the run has ended."""
        self.record.status = "failed" if self.problems else "completed"
        self.record.message = "\n".join(self.problems) or None
        self.record.finished_at, self.record.last_commit = utc_now(), len(self.history.store.commits)

    def attempt(self, work: Task, *arguments: Any) -> Any:
        """The task's result; or None, with its failure noted, so that the run can go on."""
        state = work(self, *arguments, return_state=True)
        self.last_error = error_of(state)
        if state.is_completed():
            return state.result()
        self.problems.append(explain(self.last_error) if self.last_error else state.message)
        say(self.problems[-1], logging.ERROR)
        return None


def error_of(state: State) -> BaseException | None:
    """What was raised, as against a failure that was returned with its message."""
    result = None if state.is_completed() or state.data is None else state.result(raise_on_failure=False)
    return result if isinstance(result, BaseException) else None


def step(name: str) -> Callable[[Callable[..., Any]], Task]:
    """A task that is named in the dashboard by its arguments, and shows an expected error without a traceback."""

    def decorate(function: Callable[..., Any]) -> Task:
        @functools.wraps(function)
        def guarded(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except (RiverwqError, OSError) as error:
                return Failed(message=explain(error))

        # The default cache would hash whole frames, and serve stale results for paths.
        return task(task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(guarded)

    return decorate


def explain(error: BaseException) -> str:
    if isinstance(error, RiverwqError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Nothing that was stored is lost: free some space or mend the permissions, and run again."
    return f"{type(error).__name__}: {error}. This is a fault in riverwq; the task's log in Prefect has the traceback."


def say(message: str, level: int = logging.INFO) -> None:
    """To the run's log in Prefect, and to the terminal if there is one."""
    get_run_logger().log(level, "%s", message)
    logging.getLogger(PROGRESS).log(level, "%s", message)
