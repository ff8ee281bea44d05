"""What the data files beside this module, and the tables of riverwq.toml, have in common."""

import hashlib
import json
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Section(BaseModel):
    """A table of riverwq.toml. A key that is not declared is a typing mistake, and is refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


@cache
def declared(name: str) -> dict[str, Any]:
    return tomllib.loads(files("schemas").joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def fingerprint(*parts: Any) -> str:
    """A short hash that changes when any of the parts does."""
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
