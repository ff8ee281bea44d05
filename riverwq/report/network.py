"""The tables on the whole network that both reports have."""

from functools import partial
from typing import Any

from riverwq.report import Digest
from riverwq.report.formats import counted, listed, number, with_unit
from riverwq.report.listings import Cell, Columns, Listing, listing, station
from riverwq.wqi import codes_of

_OUTCOMES = {"fail": "Fail", "pass": "Pass", "cannot tell": "Cannot tell", "too few samples": "Too few samples"}


def compliance(digest: Digest, about: str) -> Listing:
    rows = digest["compliance"]
    counts = rows.set_index(["limit_name", "outcome"])["stations"].to_dict()

    def count(outcome: str, row: Any) -> str:
        return f"{counts.get((row.limit_name, outcome), 0):,}"

    shown = {"fail", "pass", *rows["outcome"]}
    columns: Columns = {"Limit": lambda row: row.limit_title, "Rule": lambda row: row.description}
    columns |= {name: partial(count, outcome) for outcome, name in _OUTCOMES.items() if outcome in shown}
    rows = rows.assign(failing=rows["stations"] * (rows["outcome"] == "fail"))
    rows = rows.sort_values("failing", ascending=False, kind="stable").drop_duplicates("limit_name")
    return listing("Stations by outcome", rows, columns, about)


def idle_limits(digest: Digest) -> Listing:
    limits = digest["limits"]
    columns: Columns = {"Limit": lambda row: row.title, "Why": lambda row: row.note}
    idle = limits[~limits["is_applied"] & ~limits["is_of_a_profile"]]
    return listing("Limits that cannot be applied", idle, columns, "None of these counts as a pass.")


def limit_sources(digest: Digest) -> list[str]:
    return [source for source in digest["limits"]["source"].unique() if source != "riverwq.toml"]


def trends(digest: Digest) -> Listing:
    def meaning(row: Any) -> Cell:
        words = {"wqi": ("worsening", "improving"), "ec": ("saltier", "fresher")}[row.parameter]
        return Cell(words[row.trend != "rising"], style="bad" if row.trend == "rising" else "")

    columns: Columns = {
        "Station": station,
        "Of": lambda row: row.title,
        "The water is": meaning,
        "Change a year": lambda row: (
            "+" * (row.slope_per_year > 0) + with_unit(float(f"{row.slope_per_year:.2g}"), row.unit)
        ),
        "Years": lambda row: f"{row.first_year} to {row.last_year}",
    }
    about = "The index and conductivity over each station's whole record, where a trend is significant at 5%. "
    return listing("Long-term trends", digest["trends"], columns, f"{about}A station's page has every parameter.")


def reaches(digest: Digest) -> Listing:
    columns: Columns = {
        "From": lambda row: Cell(row.upstream_place, row.upstream_station_id, row.parameter),
        "Down to": station,
        "Parameter": lambda row: row.title,
        "Median": lambda row: f"{number(row.upstream_median)} → {with_unit(row.downstream_median, row.unit)}",
        "Higher downstream in": lambda row: f"{row.months_higher} of {row.months_compared} months",
    }
    about = "A parameter becomes at least twice as bad, over all months when both stations were sampled."
    return listing("Reaches where something enters", digest["reaches"], columns, about)


def index_remarks(digest: Digest) -> dict[str, str]:
    """For each station whose index is over fewer parameters, or that has none: what it lacks."""
    titles = digest["parameters"].set_index("parameter")["title"].to_dict()

    def remark(row: Any) -> str:
        used, lacking = codes_of(row.parameters_used), codes_of(row.parameters_lacking)
        if not row.has_wqi:
            return (
                f"No index now: it measures {len(used)} of the index's {len(used) + len(lacking)} parameters, "
                f"with {row.weight_share:.0%} of its weight"
            )
        if not row.samples_with_wqi:
            return f"No index now: no sample has all {counted(len(used), 'parameter')}"
        return f"Its index is without {listed([titles[code] for code in lacking])}" if lacking else ""

    return {row.station_id: remark(row) for row in digest["programmes"].fillna("").itertuples()}
