"""Reads Parquet footers, and turns column chunks into blocks of codes."""
