"""The SQL interface: `priors`, `scan_priors` and `table_priors`. `connection.py` adds them to DuckDB."""
