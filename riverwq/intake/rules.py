"""The rules that a delivery is read under, so that a change in them is noticed."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from typing import Any

from riverwq.reading.plan import Settled
from schemas.declarations import declared, fingerprint
from schemas.errors import UsageError
from schemas.parameters import PARAMETERS
from schemas.records import Delivery
from schemas.settings import Settings

# Raise it with any change that reads some file differently: archived files are then read again.
READER_VERSION = 4
_TABLES = ("columns", "parameters", "remarks", "keep", "drop")


@cache
def reader_hash() -> str:
    return fingerprint(READER_VERSION, *map(declared, ("vocabulary", "marks", "presets")), PARAMETERS.fingerprint)


def rules_hash(settings: Settings, source: str | None) -> str:
    """Changes with any setting that decides how a file of this source is read or validated."""
    own = settings.source(source).model_dump(exclude={"usgs"}, exclude_defaults=True)
    return fingerprint(
        own, settings.catalogue.fingerprint if settings.parameters else None, settings.validations_of(source)
    )


def source_blocks(name: str, keys: Mapping[str, Any]) -> list[str]:
    """The blocks that a source has in riverwq.toml, from those of its keys that are set."""
    has_own = any(value not in (None, "", [], {}) for key, value in keys.items() if key != "usgs")
    return [f"sources.{name}"] * has_own + [f"sources.{name}.{table}" for table in _TABLES if keys.get(table)]


def blocks_of(settings: Settings, source: str | None, parameters: Iterable[str]) -> list[str]:
    """The blocks that a delivery of this source, with results of these parameters, depends on."""
    block = settings.sources.get(source or "")
    return [
        *(source_blocks(source or "", block.model_dump()) if block else ()),
        *(f"parameters.{code}" for code in parameters if code in settings.parameters),
        *(f"validations.{name}" for name, rule in settings.validations_of(source).items() if rule.action == "hold"),
    ]


def _present_blocks(settings: Settings) -> set[str]:
    return {
        *(block for name, source in settings.sources.items() for block in source_blocks(name, source.model_dump())),
        *(f"parameters.{code}" for code in settings.parameters),
        *(f"validations.{name}" for name in settings.validations),
    }


def still_present(blocks: str | None, settings: Settings) -> str:
    """A delivery's blocks, without those whose loss a person has confirmed."""
    return json.dumps([block for block in json.loads(blocks or "[]") if block in _present_blocks(settings)])


def refuse_vanished_rules(deliveries: Iterable[Delivery], settings: Settings) -> None:
    """A misspelt block or a lost riverwq.toml would change stored values as surely as an edit does."""
    present = _present_blocks(settings)
    vanished: dict[str, list[str]] = {}
    for delivery in deliveries:
        for block in json.loads(delivery.settings_blocks or "[]") if delivery.status == "accepted" else ():
            if block not in present:
                vanished.setdefault(block, []).append(delivery.source_file)
    if vanished:
        lost = "; ".join(
            f"[{block}], for {names[0]}" + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")
            for block, names in vanished.items()
        )
        raise UsageError(
            f"riverwq.toml no longer has rules that stored deliveries were read with: {lost}. Nothing was changed. "
            "Put them back; `runs.settings` has each run's settings. To read those files again without them, "
            "confirm it with `riverwq run --confirm-rules`."
        )


def dump_settled(layouts: Mapping[str, Settled]) -> str | None:
    return (
        json.dumps({layout: asdict(settled) for layout, settled in layouts.items() if settled != Settled()})
        if layouts
        else None
    )


def with_settled(known: Mapping[str, Settled], dumped: str | None) -> dict[str, Settled]:
    """What is settled after one more file. Where files disagree on the order of dates, nothing is."""
    layouts = dict(known)
    for layout, fields in json.loads(dumped or "{}").items():
        earlier = layouts.get(layout, Settled())
        orders = {
            mark: order if earlier.date_orders.get(mark, order) == order else ""
            for mark, order in fields["date_orders"].items()
        }
        decimal = fields["decimal"]
        layouts[layout] = Settled(
            {role: tuple(positions) for role, positions in fields["roles"].items()} | dict(earlier.roles),
            {**earlier.date_orders, **orders},
            earlier.decimal if decimal is None else decimal if earlier.decimal in (None, decimal) else "",
            tuple({*earlier.series, *fields["series"]}),
        )
    return layouts
