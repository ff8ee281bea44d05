"""What a study gives: tables, figures and texts, as files and as one page."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from riverwq.report.findings import Listing
from riverwq.report.formats import number
from riverwq.report.page import templates
from riverwq.spreadsheet_csv import write_csv
from riverwq.studies.runs import over_seeds, part_table

_DOTS_PER_INCH = 200
METRIC_TITLES = {
    "rmse": "RMSE", "mae": "MAE", "nse": "NSE", "r2": "R²", "pbias": "PBIAS, %", "mare": "MARE", "mxare": "MXARE",
    "reliability": "Reliability, %",
}  # fmt: skip


@dataclass
class Study:
    title: str
    notes: list[str]
    files: dict[str, bytes] = field(default_factory=dict)
    sections: list[dict[str, Any]] = field(default_factory=list)
    summary: pd.DataFrame = field(default_factory=pd.DataFrame)  # for the terminal

    def add_csv(self, name: str, frame: pd.DataFrame) -> None:
        text, cells = io.StringIO(), frame.astype(object)
        write_csv(text, list(map(str, frame)), cells.where(cells.notna(), None).itertuples(index=False))
        self.files[f"{name}.csv"] = text.getvalue().encode()

    def add_table(self, name: str, title: str, frame: pd.DataFrame, about: str = "") -> None:
        self.add_csv(name, frame)
        rows = [
            [number(cell, 4) if isinstance(cell, float) else str(cell) for cell in row]
            for row in frame.itertuples(index=False)
        ]
        is_number = [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
        self.sections.append(
            {
                "file": f"{name}.csv",
                "table": Listing(title, len(rows), list(map(str, frame)), rows, about),
                "is_number": is_number,
            }
        )

    def add_figure(self, name: str, title: str, figure: Figure, about: str = "") -> None:
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # laid out once, for both formats
        for kind, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            figure.savefig(content := io.BytesIO(), format=kind, dpi=_DOTS_PER_INCH, metadata=metadata)
            self.files[f"{name}.{kind}"] = content.getvalue()
        picture = base64.b64encode(self.files[f"{name}.png"]).decode()
        width = round(100 * figure.get_figwidth())
        self.sections.append(
            {"file": f"{name}.png, {name}.pdf", "title": title, "about": about, "picture": picture, "width": width}
        )

    def add_text(self, name: str, title: str, text: str, about: str = "") -> None:
        self.files[f"{name}.txt"] = f"{text}\n".encode()
        self.sections.append({"file": f"{name}.txt", "title": title, "about": about, "text": text})

    def add_metrics(self, by_seed: pd.DataFrame, names: tuple[str, ...], about: str) -> None:
        """Medians over the seeds, and with several seeds the range of the test RMSE too."""
        medians, has_repeats = over_seeds(by_seed), by_seed["seed"].nunique() > 1
        self.add_csv("metrics", medians.reset_index())
        if has_repeats:
            self.add_csv("metrics_by_seed", by_seed)
        for split, title in (("train", "Metrics on the training part"), ("test", "Metrics on the test part")):
            table = part_table(medians, split, names).rename(columns=METRIC_TITLES)
            for end, how in (("lowest", "min"), ("highest", "max")) if has_repeats else ():
                table[f"RMSE, {end}"] = part_table(over_seeds(by_seed, how), split, ["rmse"])["rmse"]
            self.summary = table.reset_index()
            self.add_table(f"metrics_{split}", title, self.summary, about if split == "test" else "")

    def all_files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.files.items()
        page = (
            templates()
            .get_template("study.html.jinja")
            .render(title=self.title, notes=self.notes, sections=self.sections)
        )
        yield "report.html", page.encode()


def seeds_note(seeds: range) -> str:
    if len(seeds) == 1:
        return f"Seed {seeds[0]}."
    return f"Tables hold medians over seeds {seeds[0]} to {seeds[-1]}. Scatter plots and series show seed {seeds[0]}."
