"""Parquet files, through the kernel or else through pyarrow."""
