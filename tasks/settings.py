"""A workspace's settings, with the checks that need the reader."""

from riverwq.reading.roles import check_source
from schemas.settings import Settings
from warehouse.workspace import Workspace


def checked_settings(workspace: Workspace) -> Settings:
    settings = workspace.settings()
    for name, source in settings.sources.items():
        check_source(name, source)
    return settings
