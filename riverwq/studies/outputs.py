"""What a study gives: tables, figures and texts, as files and as one page."""

import base64
import io
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from riverwq.report.formats import number
from riverwq.report.page import templates
from riverwq.spreadsheet_csv import write_csv
from riverwq.studies.drawing import Picture, picture_of
from riverwq.studies.runs import over_seeds, part_table
from riverwq.studies.side_process import started
from riverwq.studies.terms import METRIC_TITLES, PART_TITLES


@dataclass(frozen=True)
class Section:
    """A table, a text, or else a figure. `name` is that of its files."""

    name: str
    title: str
    caption: str  # what is shown, in which unit, and whose numbers they are
    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    is_number: list[bool] = field(default_factory=list)  # for each column
    text: str = ""


@dataclass
class Study:
    title: str
    result: str  # the report's first sentence
    notes: list[str]
    terms: dict[str, str]  # what each abbreviation means
    summary: pd.DataFrame = field(default_factory=pd.DataFrame)  # for the terminal
    sections: list[Section] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    drawings: dict[str, Callable[[], Figure]] = field(default_factory=dict)

    def add_csv(self, name: str, frame: pd.DataFrame) -> None:
        text, cells = io.StringIO(), frame.astype(object)
        write_csv(text, list(map(str, frame)), cells.where(cells.notna(), None).itertuples(index=False))
        self.files[f"{name}.csv"] = text.getvalue().encode()

    def add_table(
        self, name: str, title: str, caption: str, frame: pd.DataFrame, shown: pd.DataFrame | None = None
    ) -> None:
        """`frame` goes to the CSV file. The page has `shown` if given: the same table with names in place of codes."""
        self.add_csv(name, frame)
        shown = frame if shown is None else shown
        header = [heading[0].upper() + heading[1:] for heading in map(str, shown)]
        rows = [
            [number(cell, 4) if isinstance(cell, float) else str(cell) for cell in row]
            for row in shown.itertuples(index=False)
        ]
        is_number = [pd.api.types.is_numeric_dtype(kind) for kind in shown.dtypes]
        self.sections.append(Section(name, title, caption, header, rows, is_number))

    def add_figure(self, name: str, title: str, caption: str, draw: Callable[[], Figure]) -> None:
        self.drawings[name] = draw
        self.sections.append(Section(name, title, caption))

    def add_text(self, name: str, title: str, caption: str, text: str) -> None:
        self.files[f"{name}.txt"] = f"{text}\n".encode()
        self.sections.append(Section(name, title, caption, text=text))

    def add_metrics(self, by_seed: pd.DataFrame, names: tuple[str, ...], captions: dict[str, str]) -> None:
        """A table for each part in `captions`: medians over the seeds, and with several seeds the RMSE's range."""
        medians, has_repeats = over_seeds(by_seed), by_seed["seed"].nunique() > 1
        self.add_csv("metrics", medians.reset_index())
        if has_repeats:
            self.add_csv("metrics_by_seed", by_seed)
        for part, caption in captions.items():
            table = part_table(medians, part, names).rename(columns=METRIC_TITLES)
            if has_repeats:
                table["RMSE, lowest"] = part_table(over_seeds(by_seed, "min"), part, ["rmse"])["rmse"]
                table["RMSE, highest"] = part_table(over_seeds(by_seed, "max"), part, ["rmse"])["rmse"]
            table = table.reset_index()
            self.add_table(f"metrics_{part}", f"Errors on the {PART_TITLES[part]} samples", caption, table)
            if part == "test":
                self.summary = table

    def all_files(self) -> dict[str, bytes]:
        files, pictures = dict(self.files), self._pictures()
        for name, picture in pictures.items():
            files |= {f"{name}.png": picture.png, f"{name}.pdf": picture.pdf}
        template = templates().get_template("study.html.jinja")
        page = template.render(title=self.title, study=self, pictures=pictures, base64=base64.b64encode)
        return files | {"report.html": page.encode()}

    def _pictures(self) -> dict[str, Picture]:
        """All figures are drawn at once, each in its own process."""
        with ExitStack() as processes:
            waits = [processes.enter_context(started(partial(picture_of, draw))) for draw in self.drawings.values()]
            return {name: wait() for name, wait in zip(self.drawings, waits, strict=True)}


def seeds_note(seeds: range) -> str:
    if len(seeds) == 1:
        return f"The random seed is {seeds[0]}."
    return (
        f"The study was repeated with the random seeds {seeds[0]} to {seeds[-1]}. Errors in the tables are medians "
        f"of the repeats. Figures of single predictions show seed {seeds[0]}."
    )
