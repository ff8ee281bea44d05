"""Every error that a user can act on. Its message says what happened and what to do."""


class RiverwqError(Exception):
    exit_status = 1


class UsageError(RiverwqError):
    """A wrong argument or setting."""

    exit_status = 2


class FileRejectedError(RiverwqError):
    """A delivery as a whole cannot be understood."""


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
