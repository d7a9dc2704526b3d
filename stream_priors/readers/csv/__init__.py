"""CSV and TSV files, plain or compressed, and pipes."""
