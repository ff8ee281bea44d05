"""One message for a whole run, through a notification block of Prefect's."""

import re
from collections.abc import Sequence
from typing import Any

from prefect.blocks.core import Block
from prefect.states import Failed, State

from tasks.run import attempt, step

_MOST_LINES = 60
# Chat services take <…> for a mention or a link, and @ for a call to everyone.
_HARMLESS = str.maketrans("<>@[]", "‹›＠［］")


def notify(
    block_name: str | None, heading: str, lines: Sequence[str], has_failed: bool, after: Sequence[State] = ()
) -> list[State]:
    """The state of the task that sends it. There is none where there is nothing to tell, or nobody."""
    if not (block_name and lines):
        return []
    shown = list(lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        shown.append(f"And {len(lines) - _MOST_LINES:,} more lines: see `riverwq status` and the report")
    subject = f"{heading}: {'the run failed' if has_failed else 'news from the run'}"
    return [attempt(send_notice, block_name, subject, "\n".join(shown), after=after)]


@step("send the notice")
def send_notice(block_name: str, subject: str, body: str) -> State | None:
    try:
        block: Any = Block.load(block_name)
        with block.raise_on_failure():
            block.notify(body.translate(_HARMLESS), subject=subject)
    except Exception as error:
        return Failed(
            message=f"The notice could not be sent through notices.block, {block_name}: {_cause(error)}. "
            "The next run sends it."
        )
    return None


def _cause(error: Exception) -> str:
    """Without addresses: that of a webhook is a secret, and this message is published in `runs`."""
    first_line = (str(error).strip() or type(error).__name__).splitlines()[0]
    return re.sub(r"\w+://[^\s'\"]+", "…", first_line).rstrip(".")
