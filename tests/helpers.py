import io
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

from riverwq.demo import synthetic_samples
from riverwq.reading.reader import FileContents
from riverwq.reading.readings import row_numbers
from riverwq.wqi import with_wqi
from schemas.parameters import CODES
from schemas.records import Arrival, Delivery, RunRecord
from schemas.settings import Settings, WqiSettings
from tasks.deliveries import scratch_history, store_deliveries
from warehouse.inbox import identify
from warehouse.standing import save_standing, settle
from warehouse.workspace import Workspace

ROOT = Path(__file__).parent.parent
RIVERWQ = Path(sys.executable).with_name("riverwq")
NINE = "nh4,bod5,tss,o2,no3,no2,so4,po4,cl"
CLEAN = "0.1,1,5,11,5,0.05,40,0.1,30"  # an excellent sample, in the order of NINE
NO_TRAINING = "[training]\ntargets = []\n"
_arrivals = count()


def shared(name):
    """A real file, which is not part of the project."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"real data is not distributed with the project, and ../shared/{name} is absent")
    return path


def read(content, settings=None, **source):
    """One file through the reader, the validation and the standing rules, as `check` takes it."""
    return stored(content, settings=settings, **source)


def stored(*contents, settings=None, **source):
    """The same for several files, in this order. `source` is the block that they are read with."""
    settings = Settings.model_validate((settings or {}) | {"sources": {"lab": source}})
    with scratch_history() as history:
        for number, content in enumerate(contents):
            path = history.store.workspace.root / f"{number}.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            (last,) = store_deliveries(
                history, [Arrival(path, identify(path), path.name, "lab")], settings, date.today()
            )
            if last.rejection:
                raise last.rejection
        settle(history)
        readings = history.table("FROM judged_readings ORDER BY arrival, cell").to_pandas()
        readings["source_row"] = row_numbers(readings["cell"].to_numpy())
        return Outcome(
            last.delivery,
            last.read.contents,
            readings,
            history.table("FROM standing ORDER BY station_id, sampled_at, parameter").to_pandas(),
            history.table("FROM stored.restatements ORDER BY arrival, sampled_at, parameter").to_pandas(),
        )


@dataclass
class Outcome:
    delivery: Delivery  # of the last file
    contents: FileContents
    readings: pd.DataFrame
    standing: pd.DataFrame  # measurements and series
    restatements: pd.DataFrame

    @property
    def held(self):
        return self.readings[self.readings["outcome"] == "held"]

    @property
    def rows(self):
        """Sorted rows of station, time, parameter, value and censoring."""
        rows = self.standing[["station_id", "sampled_at", "parameter", "value", "censoring"]].astype(object)
        return [
            (
                station,
                str(when).removesuffix(" 00:00:00"),
                code,
                None if pd.isna(value) else round(value, 6),
                None if pd.isna(sign) else sign,
            )
            for station, when, code, value, sign in rows.itertuples(index=False)
        ]


def accepted(content, **source):
    return read(content, **source).rows


def xlsx(*, merged=(), formats=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for cell, code in formats:
        sheet[cell].number_format = code
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def samples_of(frame, source="test"):
    """The frame of riverwq.samples, from one with `station`, `date` and any parameters."""
    samples = frame.reindex(columns=list(CODES)).astype(float)
    samples.insert(0, "station_id", frame["station"].astype("str"))
    samples.insert(1, "sampled_at", pd.to_datetime(frame["date"]).astype("datetime64[us]"))
    extras = {
        "source": frame.get("source", source),
        "river": frame.get("river"),
        "river_km": frame.get("river_km", np.nan),
    }
    samples = samples.assign(**extras, arrival=1, is_held=False, closed=pd.NaT)
    return with_wqi(samples.sort_values(["station_id", "sampled_at"], ignore_index=True), WqiSettings())


def monthly(count=1, dates=None, **columns):
    """The samples of one station."""
    dates = pd.date_range("2000-01-15", periods=count, freq=pd.DateOffset(months=1)) if dates is None else dates
    return samples_of(pd.DataFrame({"station": "A", "date": dates, **columns}))


def published(*contents, settings=""):
    """Files through a store of their own to the published tables, without Prefect. It returns a function of SQL."""
    from tasks.settings import checked_settings
    from tasks.tables import publish_tables

    with scratch_history() as history:
        workspace = history.store.workspace
        workspace.settings_file.write_text(settings, encoding="utf-8")
        settings, record = checked_settings(workspace), RunRecord(1, "run", "2024-01-01", "{}", "", None)
        for number, content in enumerate(contents):
            path = workspace.root / f"{number}.csv"
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            (last,) = store_deliveries(
                history, [Arrival(path, identify(path), path.name, None)], settings, date.today()
            )
            assert not last.rejection, last.rejection
        publish_tables(history, save_standing(history, settings.wqi.codes), settings, [record], workspace.published)
        connection = duckdb.connect()
        connection.execute(f"ATTACH '{workspace.database}' AS river; COPY FROM DATABASE river TO memory; DETACH river")
    return lambda sql: connection.sql(sql).fetchall()


def river(stations=4, months=48, seed=0, last=date(2023, 12, 1)):
    return synthetic_samples(stations, months, last, seed)


def settings_with(**training):
    return Settings.model_validate({"training": training})


def workspace_at(path, settings=""):
    workspace = Workspace(path)
    workspace.create()
    workspace.settings_file.write_text(settings, encoding="utf-8")
    return workspace


def deliver(workspace, name, content):
    """As a file that has settled, and that is newer than all those before it."""
    path = workspace.inbox / name
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    os.utime(path, (modified := time.time() - 100_000 + next(_arrivals), modified))
    return path


def run(workspace, month="2024-01", **parameters):
    from flows.monthly import monthly

    return monthly(str(workspace.root), month=month, **parameters, return_state=True)


def rows(workspace, sql):
    with duckdb.connect(workspace.database, read_only=True) as connection:
        return connection.sql(sql).fetchall()


def one(workspace, sql):
    ((value,),) = rows(workspace, sql)
    return value


def command(*arguments, cwd=None, env=None, program=RIVERWQ):
    return subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=400,
    )


def data_tables(workspace):
    """Every published table as sorted rows, without what only tells when or how often it ran."""
    left_out = {"runs": None, "deliveries": "received_at"}
    names = [name for (name,) in rows(workspace, "SHOW TABLES") if left_out.get(name, "") is not None]
    return {
        name: repr(
            rows(
                workspace,
                f"SELECT * {f'EXCLUDE ({left_out[name]})' if name in left_out else ''} FROM {name} ORDER BY ALL",
            )
        )
        for name in names
    }


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return found


@contextmanager
def http_server(answer):
    """On loopback. `answer` takes the request's handler, and returns its status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
