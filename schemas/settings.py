"""The keys of riverwq.toml, each with a default."""

import tomllib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator, model_validator

from schemas import TARGET_NAMES, TargetName
from schemas.declarations import Section, fingerprint
from schemas.errors import UsageError
from schemas.expectations import COLUMNS, RESERVED_RULES, OwnExpectation
from schemas.limit_rules import LimitSettings
from schemas.parameters import CODES, PARAMETERS, Catalogue, OwnParameter
from schemas.profiles import MOST_PARAMETERS, PROFILES, Profile
from schemas.sources import Source, presets

# Names of other columns in the frames that a profile's parameters join.
_COLUMNS_OF_SAMPLES = (
    "station_id", "sampled_at", "source", "river", "river_km", "closed", "arrival", "profile", "known", "spread",
    "level", "y",
)  # fmt: skip


class WqiSettings(Section):
    profile: str = "default"
    stations: dict[str, str] = {}
    profiles: dict[str, Profile] = {}
    over_measured: list[str] = ["default"]

    @property
    def in_use(self) -> dict[str, Profile]:
        known = PROFILES | self.profiles
        return {name: known[name] for name in (self.profile, *self.stations.values())}

    @property
    def codes(self) -> tuple[str, ...]:
        """The parameters that have a column in the frame of samples."""
        return tuple(dict.fromkeys([*CODES, *(code for profile in self.in_use.values() for code in profile)]))

    @property
    def definition(self) -> str:
        """Changes whenever a sample's WQI could."""
        return fingerprint(self.profile, self.stations, self.in_use, self.over_measured)

    @model_validator(mode="after")
    def _profiles_are_whole(self) -> Self:
        known = PROFILES | self.profiles
        named = {"profile": self.profile} | {f"stations.{key}": name for key, name in self.stations.items()}
        for key, name in [*named.items(), *(("over_measured", name) for name in self.over_measured)]:
            if not known.get(name):
                raise ValueError(f"wqi.{key} names {name!r}, and the profiles are {', '.join(known)}")
        for name, profile in self.profiles.items():
            if len(profile) > MOST_PARAMETERS:
                raise ValueError(f"wqi.profiles.{name} has over {MOST_PARAMETERS} parameters")
            for code, standard in profile.items():
                if standard.standard == standard.ideal_of(code):
                    raise ValueError(f"wqi.profiles.{name}.{code}.standard equals its ideal value")
        return self


class TrainingSettings(Section):
    targets: list[TargetName] = list(TARGET_NAMES)
    skip: list[str] = []
    every_months: int = Field(3, ge=1)
    growth: float = Field(0.10, gt=0)
    drift: float = Field(3.0, gt=1)
    holdout: float = Field(0.20, ge=0.05, le=0.5)
    folds: int = Field(3, ge=2, le=10)
    seed: int = Field(0, ge=0, lt=2**31)
    min_samples: int = Field(60, ge=30)
    max_rows: int = Field(30_000, ge=100)
    max_rows_costly: int = Field(3_000, ge=30)
    time_limit_seconds: float = Field(300, gt=0)
    dask: str | None = Field(None, pattern=r"^(local|(tcp|tls)://.+)$")

    @property
    def method(self) -> dict[str, Any]:
        """The keys that shape a model, as against when and where it is trained."""
        return self.model_dump(exclude={"targets", "every_months", "growth", "drift", "dask"})


class Schedule(Section):
    day: int = Field(5, ge=1, le=28)
    hour: int = Field(6, ge=0, le=23)
    timezone: str = "UTC"

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except KeyError, OSError:
            raise ValueError(f"{name!r} is not a time zone such as Europe/Kyiv") from None
        return name


class Notices(Section):
    block: str | None = Field(None, pattern=r"^[a-z0-9-]+/[a-z0-9-]+$")


class FlowSettings(Section):
    gauges: dict[str, str] = {}
    factors: dict[str, Annotated[float, Field(gt=0)]] = {}


class ReportSettings(Section):
    nutrients_as: Literal["ion", "element"] = "ion"


class Settings(Section):
    title: str = "River water quality"
    wqi: WqiSettings = Field(default_factory=WqiSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    schedule: Schedule = Field(default_factory=Schedule)
    flow: FlowSettings = Field(default_factory=FlowSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    notices: Notices = Field(default_factory=Notices)
    sources: dict[str, Source] = {}
    parameters: dict[str, OwnParameter] = {}
    validations: dict[str, OwnExpectation] = {}

    @cached_property
    def catalogue(self) -> Catalogue:
        return PARAMETERS.with_own(self.parameters) if self.parameters else PARAMETERS

    @model_validator(mode="after")
    def _parameters_are_known(self) -> Self:
        catalogue = self.catalogue
        for name, profile in self.wqi.profiles.items():
            for code in (code for code in profile if code not in catalogue):
                raise ValueError(f"wqi.profiles.{name}.{code} is not in the catalogue")
            for code in (code for code in profile if code in _COLUMNS_OF_SAMPLES):
                raise ValueError(f"wqi.profiles.{name}.{code}: give that parameter another code, since this is taken")
        for name, rule in self.validations.items():
            if name in RESERVED_RULES or not name.replace("-", "_").isidentifier():
                raise ValueError(
                    f"validations.{name}: choose a name of letters, digits and _ that no built-in rule has"
                )
            if rule.column not in COLUMNS:
                raise ValueError(f"validations.{name}.column: {rule.column!r} is none of {', '.join(COLUMNS)}")
            if rule.parameter is not None and rule.parameter not in catalogue:
                raise ValueError(f"validations.{name}.parameter: {rule.parameter!r} is not in the catalogue")
        return self

    def validations_of(self, source: str | None) -> dict[str, OwnExpectation]:
        return {name: rule for name, rule in self.validations.items() if not rule.sources or source in rule.sources}

    def source(self, name: str | None) -> Source:
        """The block of that name, over the preset of that name; either may be absent."""
        return self.sources.get(name or "", Source()).over(presets().get(name or "", Source()))

    def require_source(self, name: str | None, folders: Iterable[str] = ()) -> None:
        known = list(dict.fromkeys([*self.sources, *folders, *presets()]))
        if name is not None and name not in known:
            raise UsageError(f"riverwq.toml has no [sources.{name}]. The sources are {', '.join(known)}.")


def parse_settings(content: bytes) -> Settings:
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
        return Settings.model_validate(tables)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"riverwq.toml is not valid TOML in UTF-8: {error}") from None
    except ValidationError as error:
        raise UsageError("\n".join(_explain(dict(fault), tables) for fault in error.errors())) from None


def _explain(fault: dict[str, Any], tables: dict[str, Any]) -> str:
    path = list(fault["loc"])
    if path[:2] == ["limits", "rules"] and len(path) > 2:  # a rule is known by its name, and not by its place
        rule = tables["limits"]["rules"][path[2]]
        path[2] = f'"{rule["name"]}"' if isinstance(rule, dict) and "name" in rule else path[2] + 1
    key = ".".join(map(str, path))
    cause = "there is no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
    return ": ".join(filter(None, ["riverwq.toml", key, cause.removeprefix("Value error, ")]))
