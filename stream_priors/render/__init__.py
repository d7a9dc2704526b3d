"""Writes estimates, comparisons and query results as tables, JSON, CSV, Parquet and HTML."""
