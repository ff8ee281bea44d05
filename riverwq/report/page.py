"""What both reports share: one file, with its charting library, its scripts and every station's data inside."""

import base64
import gzip
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
import pandas as pd

from riverwq.report import Digest, formats, network
from riverwq.report.listings import Cell
from riverwq.rounding import significant
from schemas.profiles import WQI_BOUNDS, WQI_CLASSES

_SCRIPTS = ("common.js", "overview.js", "station_charts.js", "station.js")
_CLASS_BOUNDS = [*(f"up to {bound}" for bound in WQI_BOUNDS), f"over {WQI_BOUNDS[-1]}"]
_PAGE_DATA = "page_"  # the start of the names in warehouse/sql/station_pages.sql


class Status(NamedTuple):
    """What the map, and the top of a station's page, say of it."""

    kind: str  # a key of MAP_MARKS in overview.js
    about_the_index: str
    findings: Sequence[Cell] = ()


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riverwq", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": formats.number, "day": formats.day, "counted": formats.counted, "link": _link}
    environment.tests["known"] = pd.notna
    return environment


def _link(cell: Cell) -> str:
    return "#" + urlencode({"station": cell.station} | ({"parameter": cell.parameter} if cell.parameter else {}))


def render(template: str, digest: Digest, statuses: Mapping[str, Status], **content: Any) -> str:
    from plotly.offline import get_plotlyjs

    scripts = [get_plotlyjs(), "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in _SCRIPTS)]
    placed = digest["stations"].dropna(subset=["latitude", "longitude"])
    overview = {
        "map": [
            [row.station_id, row.place, row.longitude, row.latitude, *_on_the_map(statuses[row.station_id])]
            for row in placed.itertuples()
        ],
        "profiles": _rows(digest["river_profiles"].round({"value": 9})),
        "classes": list(zip(WQI_BOUNDS, WQI_CLASSES[1:], strict=True)),
        "names": digest["stations"][["station_id", "place"]].to_numpy().tolist(),
    }
    return templates().get_template(template).render(
        scripts=scripts,
        # The page runs these two scripts and no other, whatever a station is called.
        script_hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        overview=overview,
        station_data=_station_data(digest, statuses),
        classes=list(zip(WQI_CLASSES, _CLASS_BOUNDS, strict=True)),
        idle_limits=network.idle_limits(digest),
        limit_sources=network.limit_sources(digest),
        trends=network.trends(digest),
        reaches=network.reaches(digest),
        **content,
    )  # fmt: skip


def _on_the_map(status: Status) -> tuple[str, str]:
    return status.kind, str(status.findings[0]) if status.findings else status.about_the_index


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _station_data(digest: Digest, statuses: Mapping[str, Status]) -> str:
    """Packed, and unpacked only when a station is first opened, so that the first screen does not wait for it."""
    frames = {name.removeprefix(_PAGE_DATA): frame for name, frame in digest.items() if name.startswith(_PAGE_DATA)}
    frames["parameters"] = digest["parameters"][["parameter", "title", "unit"]]
    frames["status"] = pd.DataFrame((station, one.kind, one.about_the_index) for station, one in statuses.items())
    frames["findings"] = pd.DataFrame(
        (cell.station, cell.parameter, cell.text) for one in statuses.values() for cell in one.findings
    )
    frames["remarks"] = pd.DataFrame(network.index_remarks(digest).items())
    parts = (
        f'"{name}":{_shortened(frame).to_json(orient="values", double_precision=12)}' for name, frame in frames.items()
    )
    return base64.b64encode(gzip.compress(f"{{{','.join(parts)}}}".encode(), 4, mtime=0)).decode()


def _shortened(frame: pd.DataFrame) -> pd.DataFrame:
    """Five significant digits are all that a page shows, and the others would take half of its size."""
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    for column in frame.select_dtypes("float"):
        frame[column] = significant(frame[column].to_numpy(), 5)
    return frame
