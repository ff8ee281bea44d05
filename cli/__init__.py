"""The command line: arguments, terminal output, and starting and serving Prefect."""

import flows  # noqa: F401  switches telemetry off before any library is imported
