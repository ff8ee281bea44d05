"""How one source's files are laid out: a user's [sources.NAME] block, or a preset."""

import codecs
from datetime import date
from functools import cache
from typing import Literal

from pydantic import Field, field_validator

from schemas.declarations import Section, declared

# What a lab's mark can say of a result.
Remark = Literal["<", ">", "estimated", "contaminated", "qualified", "suspect", "rejected", "no result", "ok"]


class UsgsFetch(Section):
    stations: list[str] = Field(min_length=1)
    services: list[Literal["samples", "daily"]] = Field(["samples"], min_length=1)
    since: date = date(1900, 1, 1)
    trailing_months: int = Field(12, ge=1)
    years_at_once: int = Field(25, ge=1)
    retries: int = Field(3, ge=0)
    retry_seconds: float = Field(10, ge=0)
    base_url: str | None = None


class Source(Section):
    signature: list[str] = []
    marks: Literal["wqx", "usgs", "usgs_daily", "ceden", "eccc", "sandre"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    station: str | None = None
    station_prefix: str = ""
    missing: list[str] = []
    remarks: dict[str, Remark] = {}
    unknown_marks: Literal["hold", "flag"] = "hold"
    negative_means: Literal["<"] | None = None
    nutrients_as: Literal["element", "ion"] | None = None
    series: bool | None = None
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

    def over(self, preset: Source) -> Source:
        """The preset, with every key that this source sets taking its place."""
        own = {key: getattr(self, key) for key in self.model_fields_set}
        for key, value in own.items():
            if isinstance(value, dict):
                own[key] = getattr(preset, key) | value
        return preset.model_copy(update=own)


@cache
def presets() -> dict[str, Source]:
    """A preset that is `like` another has its keys too."""
    found: dict[str, Source] = {}
    for name, block in declared("presets").items():
        own = Source(**{key: item for key, item in block.items() if key != "like"})
        found[name] = own.over(found[block["like"]]) if "like" in block else own
    return found
