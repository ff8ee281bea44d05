"""Applying the standing rules of sql/standing.sql: to the present, and to the steps around a change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather

from schemas.parameters import CODES, NON_DETECT_SHARE
from schemas.records import Cause
from warehouse.history import History, file_literal
from warehouse.queries import literal, queries

_SAVED_TABLES = ("verdicts", "derived")
_VIEWS = ("judged_readings", "accepted", "standing")


@dataclass(frozen=True)
class Standing:
    """What stands, saved in a scratch folder so that a run's later tasks need not work it out again."""

    folder: Path

    def samples(self) -> pd.DataFrame:
        """The frame that riverwq.samples describes."""
        return pyarrow.feather.read_table(self.folder / "samples.arrow").to_pandas(self_destruct=True)

    def restore(self, history: History) -> None:
        """Give this history the tables and views that `settle` makes."""
        _weigh_the_present(history)
        for name in _SAVED_TABLES:
            file = file_literal(self.folder / f"{name}.parquet")
            history.run(f"CREATE OR REPLACE TABLE {name} AS FROM read_parquet({file}, hive_partitioning = false)")
        history.run(*(queries("standing")[name] for name in _VIEWS))


def settle(history: History) -> None:
    """Work out which readings stand now."""
    _weigh_the_present(history)
    history.run(
        *queries("standing").values(), queries("weighing")["answered"], "DROP TABLE contested; DROP TABLE compared"
    )


def save_standing(history: History, codes: Sequence[str]) -> Standing:
    settle(history)
    folder = history.store.scratch / f"standing-{len(history.store.commits)}"
    folder.mkdir(exist_ok=True)
    history.run(*(f"COPY {name} TO {literal(folder / f'{name}.parquet')}" for name in _SAVED_TABLES))
    pyarrow.feather.write_feather(sample_table(history, codes), folder / "samples.arrow", compression="uncompressed")
    return Standing(folder)


def sample_table(history: History, codes: Sequence[str] = CODES) -> pa.Table:
    columns = ", ".join(
        f'max(CASE place WHEN {place} THEN working END) AS "{code}"' for place, code in enumerate(codes)
    )
    return history.table(
        queries("assessed")["samples"].format(columns=columns, codes=list(codes), share=NON_DETECT_SHARE)
    )


def measurement_frame(history: History, samples: pd.DataFrame) -> pd.DataFrame:
    """Every measurement, in any order: its row of `samples`, its parameter, value and bound (-1 for <, 1 for >)."""
    parameters = history.table(queries("assessed")["parameters"])
    numbers = {
        "sample_numbers": pa.table(
            {name: samples[name] for name in ("station_id", "sampled_at")}
            | {"sample": np.arange(len(samples), dtype=np.int32)}
        ),
        "parameter_numbers": parameters.append_column("place", [np.arange(len(parameters), dtype=np.int32)]),
    }
    for name, table in numbers.items():
        history.connection.register(name, table)
    frame = history.table(queries("assessed")["measurements"]).to_pandas(self_destruct=True)
    return frame.assign(parameter=pd.Categorical.from_codes(frame.pop("place"), parameters["parameter"].to_pylist()))


def held_frame(history: History) -> pd.DataFrame:
    return history.table(queries("assessed")["held"]).to_pandas()


def _weigh_the_present(history: History) -> None:
    history.add_up_deliveries()
    weighing = queries("weighing")
    history.run("CREATE OR REPLACE TABLE steps AS SELECT last_step() AS step", weighing["states"], weighing["present"])


def restatements(history: History, changes: dict[int, Cause]) -> Iterator[pa.Table]:
    """What these steps, which are in the store's draft, do to the values that stood before each of them."""
    parts = queries("restatements")
    if list(changes) == [1]:
        return iter(())
    history.connection.register("changes", pa.table({"step": list(changes), "cause": list(changes.values())}))
    history.add_up_deliveries(since_step=min(changes))
    history.run(parts["touched"])
    if not history.table("FROM touched LIMIT 1"):
        return iter(())
    history.run(
        parts["steps"], queries("weighing")["states"], parts["moments"], parts["weighed"], *queries("standing").values()
    )
    return history.parts(parts["restatements"])
