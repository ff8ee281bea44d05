"""The small files beside the report."""

import io
import json

import pandas as pd

from riverwq.report import Digest
from riverwq.spreadsheet_csv import write_csv

_HELD_COLUMNS = [
    "station_id", "sampled_at", "parameter", "raw_value", "corrected_value", "raw_unit", "decision", "reason",
    "decided_by", "message", "reading_id", "source_file", "source_sheet", "source_row", "source_column",
]  # fmt: skip
_PROPERTIES = [
    "station_id", "name", "river", "river_km", "source", "groups", "closed", "last_visit", "wqi", "wqi_class",
    "is_estimate", "breaches", "parameters_used",
]  # fmt: skip


def held_values_csv(digest: Digest) -> bytes:
    """Someone fills in `corrected_value` or `decision`, and the file is then a delivery: see riverwq.intake.answers."""
    held, text = digest["held"].reindex(columns=_HELD_COLUMNS).astype(object), io.StringIO()
    write_csv(text, _HELD_COLUMNS, held.where(held.notna(), None).itertuples(index=False))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles all but ASCII


def stations_geojson(digest: Digest) -> bytes:
    """RFC 7946. A station with no coordinates has a null geometry."""
    stations = digest["stations"].sort_values("station_id")
    dates = {name: stations[name].dt.strftime("%Y-%m-%d") for name in ("closed", "last_visit")}
    properties = json.loads(stations.assign(**dates)[_PROPERTIES].to_json(orient="records"))
    features = [
        {
            "type": "Feature",
            "id": facts["station_id"],
            "geometry": None if pd.isna(east + north) else {"type": "Point", "coordinates": [east, north]},
            "properties": facts,
        }
        for facts, east, north in zip(properties, stations["longitude"], stations["latitude"], strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False).encode()
