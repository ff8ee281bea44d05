"""The logic of riverwq, free of Prefect and DuckDB."""
