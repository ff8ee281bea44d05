"""Every error that a user can act on. Its message says what happened and what to do."""

from collections.abc import Iterable
from typing import NamedTuple


class Suggestion(NamedTuple):
    """A line of a source block. One that is not sure is shown as a comment, for a person to choose."""

    table: str  # "" for the block itself, or columns, parameters or remarks
    key: str
    value: object
    is_sure: bool = False
    why: str = ""


class RiverwqError(Exception):
    exit_status = 1


class UsageError(RiverwqError):
    """A wrong argument or setting."""

    exit_status = 2


class FileRejectedError(RiverwqError):
    """A delivery as a whole cannot be understood."""

    def __init__(self, message: str, suggestions: Iterable[Suggestion] = ()) -> None:
        super().__init__(message)
        self.suggestions = tuple(suggestions)


class NoResultsError(FileRejectedError):
    """A table is not one of results, such as a sheet of notes. It may stand beside one that is."""


class StoreError(RiverwqError):
    """The workspace's store is damaged, busy or from a later release."""


class FetchError(RiverwqError):
    """A remote source did not deliver."""


class PassingFetchError(FetchError):
    """A fetch failed in a way that a later attempt may not."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TooLittleDataError(RiverwqError):
    """A target or a study has too few samples to be trained honestly."""


class RunFailedError(RiverwqError):
    """A run published what it could, and something still needs a person."""


def is_interruption(error: Exception) -> bool:
    """DuckDB turns SIGTERM or Ctrl-C during a query into an ordinary error, which a run must not go on from."""
    return isinstance(error, RuntimeError) and str(error) == "Query interrupted"
