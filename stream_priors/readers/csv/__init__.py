"""This package reads CSV and TSV, from plain files, compressed files and pipes. Start at `reader.py`."""
