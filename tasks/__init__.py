"""Prefect tasks: each loads, calls a plain function, and stores."""
