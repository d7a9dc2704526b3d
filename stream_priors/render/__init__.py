"""Writes the outcome of each command as a table, JSON, CSV, Parquet, a picture or a page. Start at `report.py`."""
