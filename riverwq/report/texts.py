"""A run in words: the closing summary, the dashboard's artifacts, and the notice."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from riverwq.report import Digest
from riverwq.report.findings import attention, deliveries, held_values, silent_stations
from riverwq.report.formats import counted, day, number
from riverwq.report.listings import Listing
from riverwq.report.outlook import leaderboards

_SHOWN = 25
_MOST_NOTES = 5
_LABEL_WIDTH = 12
_CAUSES = {
    "delivery": "later deliveries", "re-reading": "reading files again under changed settings",
    "upgrade": "reading files again after the upgrade", "withdrawal": "a withdrawal", "decision": "decisions",
}  # fmt: skip
_MARKUP = re.compile(r"[!-/:-@\[-`{-~]")


def summary(digest: Digest) -> list[str]:
    totals = next(digest["totals"].itertuples())
    lines = [
        f"Warehouse   {counted(totals.measurements, 'measurement')} in {counted(totals.samples, 'sample')} at "
        f"{counted(totals.stations, 'station')}"
    ]
    lines[0] += f", {day(totals.first_sample)} to {day(totals.last_sample)}" if totals.samples else ""
    lines[0] += f"; {counted(totals.daily_values, 'daily value')}" if totals.daily_values else ""
    arrived = digest["deliveries"].query("is_fresh")
    lines.append(
        f"Arrived     {counted(len(arrived), 'file')}: {counted(arrived['values_accepted'].sum(), 'value')} accepted, "
        f"{arrived['values_quarantined'].sum():,} held, {arrived['values_set_aside'].sum():,} set aside"
        if len(arrived)
        else f"Arrived     {'no new file' if len(digest['restated_now']) else 'nothing new'}"
    )
    if restated := _restated(digest["restated_now"]):
        lines.append(f"Restated    {restated}")
    lines += labelled("WQI", [f"{totals.computed:,} computed, {totals.estimated:,} estimated", *index_notes(digest)])
    lines += labelled("Daily", [*_daily_notes(digest["gauged"]), *_idle_gauges(digest["idle_gauges"])])
    lines += labelled("Limits", _limit_notes(digest["limits"]))
    if found := [f"{item.title.lower()} {item.total:,}" for item in attention(digest).values() if item.total]:
        lines.append(f"Attention   {', '.join(found)}")
    return lines + labelled("Champions", _champions(digest))


def index_notes(digest: Digest) -> list[str]:
    """Where the index is over fewer parameters than its profile has, and where there is none."""
    programmes = digest["programmes"]
    fewer = programmes[programmes["note"].isna() & programmes["parameters_lacking"].notna()]
    lines = [
        f"{_stations(rows)}: over {used}, without {lacking}"
        for (used, lacking), rows in _largest_first(fewer, ["parameters_used", "parameters_lacking"])
    ]
    lines += [f"{_stations(rows)}: none at present ({note})" for (note,), rows in _largest_first(programmes, ["note"])]
    return lines if len(lines) <= _MOST_NOTES else [*lines[:_MOST_NOTES], "`wqi_programmes` has the other stations"]


def _largest_first(rows: pd.DataFrame, keys: list[str]) -> list[tuple[tuple[str, ...], pd.DataFrame]]:
    return sorted(rows.groupby(keys), key=lambda group: -len(group[1]))


def _stations(rows: pd.DataFrame) -> str:
    return f"station {rows['station_id'].iloc[0]}" if len(rows) == 1 else counted(len(rows), "station")


def _daily_notes(gauged: pd.DataFrame) -> list[str]:
    if gauged.empty:
        return []
    served, without = gauged[gauged["note"].isna()], gauged.dropna(subset="note")
    series, stations = counted(len(served), "series", "series"), counted(served["station_id"].nunique(), "station")
    lines = [f"{series} estimated at {stations}, {gauged['loads_note'].isna().sum():,} with loads"]
    if len(without):
        first = next(without.itertuples())
        lines.append(
            f"{len(without):,} not, such as {first.parameter} at {first.station_id}: {first.note}. See `gauged_series`"
        )
    return lines


def _idle_gauges(gauges: pd.DataFrame) -> list[str]:
    """A gauge's id often differs from that of its station's samples."""
    if gauges.empty:
        return []
    names = ", ".join(gauges["station_id"].head(_MOST_NOTES)) + ", …" * (len(gauges) > _MOST_NOTES)
    return [f"no samples use the daily discharge of {names}; [flow] in riverwq.toml can name a station's gauge"]


def _limit_notes(limits: pd.DataFrame) -> list[str]:
    """Of the user's limits alone: the lines on the WQI already say which of a profile's parameters are lacking."""
    own = limits[~limits["is_of_a_profile"]]
    idle = own[~own["is_applied"]]
    if own.empty:
        return []
    lines = [f"{len(own) - len(idle):,} of {len(own):,} applied"]
    lines += [f"not applied: {row.limit_name} ({row.note})" for row in idle.head(_MOST_NOTES).itertuples()]
    return lines + [f"and {len(idle) - _MOST_NOTES:,} more: see the table `limits`"] * (len(idle) > _MOST_NOTES)


def labelled(label: str, lines: Iterable[str]) -> list[str]:
    """Lines of a summary, with the label before the first."""
    return [f"{'' if place else label:<{_LABEL_WIDTH}}{line}" for place, line in enumerate(lines)]


def _restated(counts: pd.DataFrame) -> str:
    return ", ".join(
        f"{counted(count, 'value')} by {_CAUSES[cause]}" for cause, count in counts.itertuples(index=False)
    )


def data_notices(digest: Digest) -> list[str]:
    """A change that nobody delivered or asked for is news, and so is a delivery that fails a validation as a whole."""
    restated = _restated(digest["restated_now"].query("cause in ('re-reading', 'upgrade')"))
    lines = [f"Restated {restated}: see `restatements`"] if restated else []
    failed = digest["failed_validations"].head(_SHOWN).itertuples()
    return lines + [f"{row.source_file} fails validations.{row.rule} ({row.bounds})" for row in failed]


def run_summary(lines: Iterable[str], problems: Sequence[str]) -> str:
    """Markdown for the dashboard, with what went wrong first."""
    wrong = Listing("What needs a person", len(problems), ["Problem"], [[problem] for problem in problems])
    rows = [[line[:_LABEL_WIDTH].strip(), line[_LABEL_WIDTH:]] for line in lines]
    return _markdown("Summary", [wrong, Listing("This run", len(rows), ["", ""], rows)], is_counted=False)


def _champions(digest: Digest) -> list[str]:
    board = digest["leaderboard"]
    served = {
        row.target: f"{row.model}, holdout MAE {number(row.holdout_mae)}"
        + (" (a baseline)" if row.family == "baseline" else "")
        for row in board[board["is_champion"]].itertuples()
    }
    trainings = digest["trainings"]
    return [
        f"{row.target}: {served.get(row.target) or f'none ({row.status}): {row.message}'}"
        for row in trainings.itertuples()
    ]


def artifacts(digest: Digest, promotions: list[str]) -> dict[str, str]:
    """Markdown, by artifact key."""
    found = attention(digest)
    news = (
        [found[name] for name in ("exceedances", "unusual", "worsening", "restated")]
        if digest["deliveries"]["is_fresh"].any() or len(digest["restated_now"])
        else []
    )
    champions = Listing("New champions", len(promotions), ["Champion"], [[promotion] for promotion in promotions])
    return {
        "data-quality": _markdown(
            "Data quality",
            [
                deliveries(digest),
                held_values("Held values", digest["held"]),
                found["checks"],
                found["quality"],
                silent_stations("Silent stations", digest["silent"]),
            ],
        ),
        "leaderboard": _markdown("Leaderboard", leaderboards(digest).values()),
        "what-changed": _markdown("What changed", [*news, champions]),
    }


def _markdown(title: str, listings: Iterable[Listing], is_counted: bool = True) -> str:
    lines = []
    for item in (item for item in listings if item.total):
        lines += ["", f"## {_escaped(item.title)}" + f" ({item.total:,})" * is_counted, "", _escaped(item.about), ""]
        lines += [f"| {' | '.join(row)} |" for row in (item.header, ["---"] * len(item.header))]
        lines += [f"| {' | '.join(_escaped(str(cell)) for cell in row)} |" for row in item.rows[:_SHOWN]]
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
        for row in digest["worsening"].query("is_fresh").itertuples()
    ]
    lines += [
        f"Station {row.station_id} is silent: it was last sampled on {day(row.last_visit)}"
        for row in silent.itertuples()
    ]
    return lines[:_SHOWN] + (
        [f"And {len(lines) - _SHOWN:,} more stations: see the report"] if len(lines) > _SHOWN else []
    )
