"""The year's report, from the published warehouse. It is free of Prefect."""

from pathlib import Path

from riverwq.report.span import asked_for
from riverwq.report.yearly import yearly_report
from schemas.errors import UsageError
from schemas.settings import Settings
from warehouse.digests import digest_of_year
from warehouse.files import write_whole
from warehouse.workspace import Workspace

_MARK = "The state of the river in "  # the subtitle of every year's report


def write_yearly_report(workspace: Workspace, settings: Settings, year: int, folder: Path) -> Path:
    """It replaces only an earlier report of a year."""
    path = folder / "report.html"
    workspace.refuse_as_output(folder)
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise UsageError(f"{path} is another report, and would be replaced. Name another folder with --out.")
    page = yearly_report(digest_of_year(workspace, asked_for(settings, year)), settings.title, year)
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(path, page.encode())
    return path
