"""`riverwq study`: a paper's protocol on the files named. It needs no workspace, and starts no server."""

import importlib
import sys
from argparse import Namespace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from cli.launch import quick_imports
from cli.terminal import print_table
from riverwq.studies.side_process import started
from schemas.errors import FileRejectedError, UsageError
from schemas.profiles import PROFILES
from schemas.records import Arrival
from schemas.settings import Settings
from schemas.text import printable
from tasks.deliveries import scratch_history, store_deliveries
from warehouse.files import write_whole
from warehouse.inbox import identify
from warehouse.standing import sample_table, settle


def run_study(arguments: Namespace, files: list[Path], settings: Settings) -> None:
    folder = arguments.out or Path(f"study-{arguments.paper}")
    _refuse_overwriting(folder)
    # Reading needs Great Expectations, and the study needs scikit-learn and Matplotlib. They load on a core each.
    with started(partial(read_samples, files, settings, arguments.source, arguments.as_published)) as read:
        with quick_imports():
            from riverwq.studies.index import index_study
            from riverwq.studies.salinity import salinity_study
            from riverwq.studies.warming import warm_up

            warm_up()
        samples = _of_stations(read(), arguments.stations)
    seeds = range(arguments.seed, arguments.seed + arguments.repeats)
    if arguments.paper == "ec":
        study = salinity_study(samples, seeds, arguments.tune, _say)
    else:
        name = "paper" if arguments.as_published else settings.wqi.profile
        profile = PROFILES[name] if arguments.as_published else settings.wqi.in_use[name]
        study = index_study(samples, profile, name, settings.catalogue, seeds, arguments.tune, _say)
    validated = "Every value is kept as reported." if arguments.as_published else "Impossible values are left out."
    study.notes.insert(0, f"The data is from {', '.join(path.name for path in files)}. {validated}")
    _say("Drawing")
    for name, content in study.all_files().items():
        write_whole(folder / name, content)
    print_table(list(study.summary), study.summary.round(3).itertuples(index=False), "Errors on the test samples")
    print(f"\nReport      {folder / 'report.html'}\nTables and figures are beside it.")


def read_samples(
    files: list[Path], settings: Settings, source: str | None = None, as_reported: bool = False
) -> pd.DataFrame:
    """The files go through a temporary store, so that they join and correct each other as in a workspace."""
    _import_validation()
    with scratch_history() as history:
        for path in sorted(files, key=lambda path: (path.stat().st_mtime, path.name)):
            arrival = Arrival(path, identify(path), printable(path.name), source)
            (stored,) = store_deliveries(history, [arrival], settings, date.today(), as_reported)
            if stored.rejection:
                raise FileRejectedError(
                    f"{path.name} was rejected: {stored.rejection}. `riverwq check` shows how it is read."
                )
            delivery = stored.delivery
            _say(f"Read {path.name}: {delivery.values_read:,} results, {delivery.values_quarantined:,} held")
        settle(history)
        return sample_table(history, settings.wqi.codes).to_pandas()


def _import_validation() -> None:
    """Great Expectations imports SQLAlchemy if it can. A study has no use for it, so it is hidden for the moment."""
    is_hidden = sys.modules.setdefault("sqlalchemy", None) is None  # type: ignore[arg-type]
    try:
        with quick_imports():
            importlib.import_module("riverwq.intake.validation")
    finally:
        if is_hidden:
            del sys.modules["sqlalchemy"]


def _of_stations(samples: pd.DataFrame, stations: list[str] | None) -> pd.DataFrame:
    known = list(samples["station_id"].unique())
    if unknown := [station for station in stations or [] if station not in known]:
        raise UsageError(
            f"The files have no station {', '.join(unknown)}. They have: "
            f"{', '.join(known[:30])}{', …' * (len(known) > 30)}"
        )
    return samples[samples["station_id"].isin(stations)] if stations else samples


def _refuse_overwriting(folder: Path) -> None:
    """A study's files have common names, such as statistics.csv. It may replace only an earlier study's files."""
    is_of_a_study = (folder / "metrics.csv").exists() and (folder / "metrics_test.csv").exists()
    if not is_of_a_study and any((folder / name).exists() for name in ("report.html", "statistics.csv", "metrics.csv")):
        raise UsageError(f"{folder} has files that the study would replace. Name another folder with --out.")


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
