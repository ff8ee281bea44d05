"""One file's way from bytes to readings, and what is recorded of it. `run`, `check` and the studies all take it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from riverwq.intake.answers import PRESET, Lookup, is_an_answer, read_answers
from riverwq.intake.rules import blocks_of, dump_settled
from riverwq.reading.detection.planning import layout_of
from riverwq.reading.plan import Context, Plan, Settled
from riverwq.reading.reader import FileContents, find_tables, read_tables
from riverwq.reading.table import Table
from schemas.parameters import Parameter
from schemas.records import Decision, Delivery
from schemas.settings import Settings

_LONGEST_RECORD = 4000  # characters of a message or a list


@dataclass(frozen=True)
class ReadFile:
    delivery: Delivery
    contents: FileContents
    decisions: list[Decision]

    @property
    def parameters(self) -> dict[str, Parameter]:
        plans = (plan for _, plan in self.contents.plans)
        labels = (label for plan in plans for results in plan.results for label in results.labels)
        present = set(self.contents.readings.texts["parameter"].take(np.arange(len(self.contents.readings))).texts)
        return {one.code: one for label in labels if (one := label.conversion.parameter).code in present}


def read_delivery(
    data: bytes, delivery: Delivery, settings: Settings, settled: Mapping[str, Settled], lookup: Lookup
) -> ReadFile:
    """Raises FileRejectedError for a file that cannot be understood as a whole."""
    context = Context(settings.source(delivery.named_source), settings.catalogue, settled, delivery.is_from_format_1)
    tables, passed_over = find_tables(data, context)
    if answer := next(filter(is_an_answer, tables), None):
        contents, decisions = read_answers(answer, context, lookup, delivery.source_file, delivery.received_at)
    else:
        contents, decisions = read_tables(tables, context, passed_over), []
    contents.readings.numbers["arrival"] = np.broadcast_to(np.int32(delivery.arrival), len(contents.readings))
    read = ReadFile(delivery, contents, decisions)
    unused = (table.title(at) for table, plan in contents.plans for at in plan.unused)
    preset = PRESET if answer else contents.plans[0][1].preset
    is_only_decisions = decisions and not len(contents.readings) and delivery.cause == "delivery"
    accepted = replace(
        delivery,
        status="accepted",
        cause="decision" if is_only_decisions else delivery.cause,
        source=PRESET if answer else delivery.named_source or preset or "default",
        message=_cut("; ".join(contents.notes)),
        not_used=_cut(", ".join(dict.fromkeys(unused))),
        read_as=_cut("; ".join(dict.fromkeys(line for table, plan in contents.plans for line in _roles(table, plan)))),
        settings_blocks=json.dumps(blocks_of(settings, None if answer else delivery.named_source, read.parameters)),
        settled=dump_settled({layout_of(table): plan.settled for table, plan in contents.plans}),
    )
    return replace(read, delivery=accepted)


def _roles(table: Table, plan: Plan) -> Iterator[str]:
    for role, positions in plan.roles.items():
        for position in positions:
            yield f"{role}: {table.title(position)} ({plan.evidence[position]})"


def _cut(text: str) -> str | None:
    return (text if len(text) <= _LONGEST_RECORD else f"{text[:_LONGEST_RECORD]}…") or None
