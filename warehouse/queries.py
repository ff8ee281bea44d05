"""The SQL files beside this module. In each, a line `-- name: x` starts the query x."""

import re
from functools import cache
from importlib.resources import files


@cache
def queries(file: str) -> dict[str, str]:
    parts = re.split(
        r"^-- name: (\w+)\n", files("warehouse").joinpath(f"sql/{file}.sql").read_text("utf-8"), flags=re.M
    )
    return dict(zip(parts[1::2], (query.strip().rstrip(";") for query in parts[2::2]), strict=True))


def literal(text: object) -> str:
    """For statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"
