"""Which files a run reads, and in which batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from riverwq.intake.rules import reader_hash, rules_hash
from schemas.records import Arrival, Cause, Delivery
from schemas.settings import Settings

_MOST_ALONE = 6  # more files than this are read in batches, since each commit and each task has a fixed cost
_MOST_FILES, _MOST_BYTES = 250, 16 << 20  # in one batch


def cause_of(arrival: Arrival, known: Delivery | None) -> Cause:
    if known is None:
        return "delivery"
    return "upgrade" if known.reader_hash != reader_hash() and known.status == "accepted" else "re-reading"


def what_to_read(
    arrivals: Iterable[Arrival], known: Sequence[Delivery], settings: Settings, archive_of: Callable[[str], Path]
) -> tuple[list[Arrival], list[Arrival], list[str]]:
    """Known files whose rules have changed; the new files; and what to say of named files that are neither."""
    copies: dict[str, list[Arrival]] = {}
    for arrival in arrivals:
        copies.setdefault(arrival.delivery_id, []).append(arrival)
    hash_of = cache(lambda source: rules_hash(settings, source))
    again, remarks = [], []
    for delivery in (one for one in known if one.status != "waiting"):
        own = copies.get(delivery.delivery_id, [])
        source, is_named = _source_of(delivery, own), any(copy.was_named for copy in own)
        read_under = delivery.named_source, delivery.rules_hash, delivery.reader_hash
        is_unchanged = read_under == (source, hash_of(source), reader_hash())
        if delivery.status == "rejected":
            # It is tried again only while it is still delivered. Whoever names it expects to hear why it does not load.
            is_due = is_named or (bool(own) and not is_unchanged)
        else:
            is_due = delivery.status == "accepted" and not is_unchanged
        if is_due:
            path = own[0].path if own else archive_of(delivery.delivery_id)
            again.append(Arrival(path, delivery.delivery_id, delivery.source_file, source))
        elif is_named:
            advice = "; `riverwq withdraw --undo` brings it back" if delivery.status == "withdrawn" else ""
            remarks.append(
                f"{own[0].name} has arrived before, as {delivery.source_file}, and is {delivery.status}{advice}"
            )
    ids = {delivery.delivery_id for delivery in known}
    new = [max(same, key=lambda copy: copy.source is not None) for key, same in copies.items() if key not in ids]
    # A file that could not be opened has kept its place, ahead of those that may have corrected it since.
    late = [arrival for arrival in new if arrival.place_id in ids]
    new = [replace(arrival, was_named=False) for arrival in new if arrival.place_id not in ids]
    return [*again, *late], new, remarks


def _source_of(delivery: Delivery, copies: list[Arrival]) -> str | None:
    """A file that is moved to another source's folder, or is named with --source, takes that source."""
    sources = [copy.source for copy in sorted(copies, key=lambda copy: not copy.was_named) if copy.source]
    is_told = any(copy.was_named and copy.source for copy in copies)
    return sources[0] if is_told or (sources and delivery.named_source not in sources) else delivery.named_source


def batches(
    arrivals: Sequence[Arrival], size_of: Callable[[Path], int], is_together: bool = False
) -> Iterator[tuple[Arrival, ...]]:
    """`is_together` is for re-readings, where a file and its correction should change as one."""
    batch: list[Arrival] = []
    size, is_each_alone = 0, len(arrivals) <= _MOST_ALONE and not is_together
    for arrival in arrivals:
        own = size_of(arrival.path)
        if batch and (is_each_alone or len(batch) == _MOST_FILES or size + own > _MOST_BYTES):
            yield tuple(batch)
            batch, size = [], 0
        batch.append(arrival)
        size += own
    if batch:
        yield tuple(batch)
