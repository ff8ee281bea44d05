"""What every task is given, and how a task's failure becomes a message."""

import functools
import logging
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from prefect import Task, allow_failure, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import TerminationSignal
from prefect.states import Failed, State

from schemas.errors import RiverwqError, RunFailedError, is_interruption
from schemas.settings import Settings
from warehouse.history import History
from warehouse.store import Store
from warehouse.workspace import Workspace

PROGRESS = "riverwq.progress"


@dataclass(frozen=True)
class Run:
    """Which run a task belongs to. Tasks share nothing else but the store, and the values that they return."""

    root: str
    settings: Settings
    month: date
    run_id: int
    first_commit: int  # the number that its first commit would have

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.root)

    def history(self) -> History:
        return History(Store(self.workspace))


def step(name: str, make: Callable[..., Any] = task) -> Callable[[Callable[..., Any]], Task]:
    """A task that is named in the dashboard by its arguments, and shows an expected error without a traceback."""

    def decorate(function: Callable[..., Any]) -> Task:
        @functools.wraps(function)
        def guarded(*arguments: Any, **named: Any) -> Any:
            try:
                with interruptible():
                    return function(*arguments, **named)
            except (RiverwqError, OSError) as error:
                return Failed(message=explain(error))

        # The default cache would hash whole frames, and serve stale results for paths.
        return make(task_run_name=name, cache_policy=NO_CACHE, persist_result=False)(guarded)

    return decorate


def plain_errors[**Arguments](flow_function: Callable[Arguments, State]) -> Callable[Arguments, State]:
    """An expected error ends the flow with its own message, and leaves no traceback in the dashboard."""

    @functools.wraps(flow_function)
    def guarded(*arguments: Arguments.args, **named: Arguments.kwargs) -> State:
        try:
            return flow_function(*arguments, **named)
        except (RiverwqError, OSError) as error:
            say(explain(error), logging.ERROR)
            return Failed(message=explain(error), data=error)

    return guarded


def attempt(work: Task, *arguments: Any, after: Iterable[State] = ()) -> State:
    """Run a task after these others, whether or not they failed. Its own failure does not end the run."""
    state = work(*arguments, return_state=True, wait_for=[allow_failure(earlier) for earlier in after])
    for problem in problems_in([state]):
        say(problem, logging.ERROR)
    return state


def required(work: Task, *arguments: Any, after: Iterable[State] = ()) -> Any:
    """The result of a task that the run cannot go on without."""
    state = attempt(work, *arguments, after=after)
    if not state.is_completed():
        raise RunFailedError("\n".join(problems_in([*after, state])))
    return state.result()


def value_of[Value](state: State, otherwise: Value) -> Value:
    return state.result() if state.is_completed() else otherwise


def problems_in(states: Iterable[State]) -> list[str]:
    """The lines of the messages of those that failed."""
    return [line for state in states if not state.is_completed() for line in _message_of(state).splitlines()]


def _message_of(failed: State) -> str:
    error = error_of(failed)
    return explain(error) if error else failed.message or ""


def error_of(state: State) -> BaseException | None:
    """What was raised, as against a failure that was returned with its message."""
    result = None if state.is_completed() or state.data is None else state.result(raise_on_failure=False)
    return result if isinstance(result, BaseException) else None


def explain(error: BaseException) -> str:
    if isinstance(error, RiverwqError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error}. Nothing that was stored is lost: free some space or mend the permissions, and run again."
    return f"{type(error).__name__}: {error}. This is a fault in riverwq; the task's log in Prefect has the traceback."


def stop_if_interrupted(error: Exception) -> None:
    """DuckDB's error does not say which signal it was, so both end the run as SIGTERM does."""
    if is_interruption(error):
        raise TerminationSignal(signal.SIGTERM) from None


@contextmanager
def interruptible() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        stop_if_interrupted(error)
        raise


def say(message: str, level: int = logging.INFO) -> None:
    """To the run's log in Prefect, and to the terminal if there is one."""
    get_run_logger().log(level, "%s", message)
    logging.getLogger(PROGRESS).log(level, "%s", message)


def what_was_done(states: Iterable[State]) -> list[str]:
    """The sentences that tasks returned."""
    return [sentence for state in states if (sentence := value_of(state, ""))]
