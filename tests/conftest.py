import os

import pytest
from helpers import NO_TRAINING, workspace_at
from hypothesis import settings
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import temporary_settings

from cli.server import free_port, local_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def prefect_home(tmp_path_factory):
    """Tests never touch the developer's own Prefect server or its data."""
    home = tmp_path_factory.mktemp("prefect")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("PREFECT_API_", "PREFECT_SERVER_API_AUTH"))]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(home))
        patch.setenv("PREFECT_PROFILES_PATH", str(home / "profiles.toml"))
        with temporary_settings({"home": home, "api.url": None, "api.key": None}):
            yield home


@pytest.fixture(scope="session")
def server(prefect_home):
    """A real server on loopback, which flows in this process use."""
    port = free_port()
    with local_server(port) as started:
        started.wait()
        yield f"http://127.0.0.1:{port}/api"
        APILogWorker.drain_all()
        EventsWorker.drain_all()


@pytest.fixture
def workspace(tmp_path, server):
    """An empty workspace that trains nothing."""
    return workspace_at(tmp_path / "river", NO_TRAINING)
