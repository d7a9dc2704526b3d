"""The SQL interface: `priors`, `scan_priors` and `table_priors`."""
