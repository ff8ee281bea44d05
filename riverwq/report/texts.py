"""A run in words: the closing summary, the dashboard's artifacts, and the notice."""

import re
from collections.abc import Iterable

from riverwq.report import Digest
from riverwq.report.findings import Listing, attention, deliveries, leaderboards, worsening
from riverwq.report.formats import counted, day, number

_SHOWN = 25
_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")


def summary(digest: Digest) -> list[str]:
    totals = next(digest["totals"].itertuples())
    lines = [
        f"Warehouse   {counted(totals.measurements, 'measurement')} in {counted(totals.samples, 'sample')} at "
        f"{counted(totals.stations, 'station')}"
    ]
    lines[0] += f", {day(totals.first_sample)} to {day(totals.last_sample)}" if totals.samples else ""
    arrived = digest["deliveries"].query("is_fresh")
    lines.append(
        f"Arrived     {counted(len(arrived), 'file')}: {arrived['values_accepted'].sum():,} values accepted, "
        f"{arrived['values_quarantined'].sum():,} held, {arrived['values_set_aside'].sum():,} set aside"
        if len(arrived)
        else "Arrived     nothing new"
    )
    lines.append(f"WQI         {totals.computed:,} computed, {totals.estimated:,} estimated")
    if totals.samples and not totals.computed:
        lines[-1] += ": no sample has every parameter of its profile (see [wqi] in riverwq.toml)"
    if found := [f"{item.title.lower()} {item.total:,}" for item in attention(digest).values() if item.total]:
        lines.append(f"Attention   {', '.join(found)}")
    return lines + [f"{'' if place else 'Champions':<12}{line}" for place, line in enumerate(_champions(digest))]


def _champions(digest: Digest) -> list[str]:
    board = digest["leaderboard"]
    served = {
        row.target: f"{row.model}, holdout MAE {number(row.holdout_mae)}"
        + (" (a baseline)" if row.family == "baseline" else "")
        for row in board[board["is_champion"]].itertuples()
    }
    return [
        f"{row.target}: {served.get(row.target) or f'none ({row.status}): {row.message}'}"
        for row in digest["trainings"].itertuples()
    ]


def artifacts(digest: Digest, promotions: list[str]) -> dict[str, str]:
    """Markdown, by artifact key."""
    found = attention(digest)
    news = (
        [found[name] for name in ("exceedances", "worsening", "restated")]
        if digest["deliveries"]["is_fresh"].any()
        else []
    )
    champions = Listing("New champions", len(promotions), ["Champion"], [[promotion] for promotion in promotions])
    return {
        "data-quality": _markdown(
            "Data quality", [deliveries(digest), found["held"], found["checks"], found["silent"]]
        ),
        "leaderboard": _markdown("Leaderboard", leaderboards(digest)),
        "what-changed": _markdown("What changed", [*news, champions]),
    }


def _markdown(title: str, listings: Iterable[Listing]) -> str:
    lines = []
    for item in (item for item in listings if item.total):
        lines += ["", f"## {_escaped(item.title)} ({item.total:,})", "", _escaped(item.about), ""]
        lines += [f"| {' | '.join(row)} |" for row in (item.header, ["---"] * len(item.header))]
        lines += [f"| {' | '.join(map(_escaped, row))} |" for row in item.rows[:_SHOWN]]
        lines += ["", f"And {item.total - _SHOWN:,} more."] if item.total > _SHOWN else []
    return "\n".join([f"# {title}", *(lines or ["", "Nothing to show."])])


def _escaped(text: str) -> str:
    """Every mark as a character reference, so that it is neither Markdown nor HTML."""
    return _MARKUP.sub(lambda mark: mark[0] if mark[0] in ",;'%-/()" else f"&#{ord(mark[0])};", " ".join(text.split()))


def station_notices(digest: Digest, already_silent: Iterable[str]) -> list[str]:
    silent = digest["silent"][~digest["silent"]["station_id"].isin(list(already_silent))]
    lines = [
        f"Station {row.station_id} worsened from {row.previous_class} to {row.wqi_class} on {day(row.sampled_at)}: WQI "
        f"{row.wqi:.0f}{' (estimated)' if row.is_estimate else ''}, {counted(row.breaches, 'breach', 'breaches')}, "
        f"worst {row.worst_parameter}"
        for row in worsening(digest).query("is_fresh").itertuples()
    ]
    lines += [
        f"Station {row.station_id} is silent: it was last sampled on {day(row.last_visit)}"
        for row in silent.itertuples()
    ]
    return lines[:_SHOWN] + (
        [f"And {len(lines) - _SHOWN:,} more stations: see the report"] if len(lines) > _SHOWN else []
    )
