"""The SQL interface: `priors`, `scan_priors` and `table_priors`. Start at `connection.py`, which adds them to DuckDB."""
