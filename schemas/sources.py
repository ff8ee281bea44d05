"""How one source's files are laid out: a user's [sources.NAME] block, or a preset."""

import codecs
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Section(BaseModel):
    """A table of riverwq.toml. A key that is not declared is a typing mistake, and is refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


class UsgsFetch(Section):
    stations: list[str] = Field(min_length=1)
    since: str = Field("1900-01-01", pattern=r"^\d{4}-\d\d-\d\d$")
    trailing_months: int = Field(12, ge=1)
    retries: int = Field(3, ge=0)
    retry_seconds: float = Field(10, ge=0)
    base_url: str | None = None


class Source(Section):
    signature: list[str] = []
    encoding: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    station: str | None = None
    station_prefix: str = ""
    missing: list[str] = []
    remarks: dict[str, Literal["<", ">"]] = {}
    keep: dict[str, list[str]] = {}
    drop: dict[str, list[str]] = {}
    columns: dict[str, str] = {}
    parameters: dict[str, str] = {}
    usgs: UsgsFetch | None = None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            return codecs.lookup(encoding).name
        except LookupError as error:
            raise ValueError(str(error)) from None

    def over(self, preset: "Source") -> "Source":
        """The preset, with every key that this source sets taking its place."""
        own = {key: getattr(self, key) for key in self.model_fields_set}
        for key, value in own.items():
            if isinstance(value, dict):
                own[key] = getattr(preset, key) | value
        return preset.model_copy(update=own)


@cache
def declared(name: str) -> dict[str, Any]:
    return tomllib.loads(files("schemas").joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def presets() -> dict[str, Source]:
    return {name: Source(**block) for name, block in declared("presets").items()}
