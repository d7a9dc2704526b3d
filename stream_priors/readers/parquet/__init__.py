"""This package reads Parquet, with the kernels or else with pyarrow. Start at `reader.py`."""
