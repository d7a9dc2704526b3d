"""Delta and Iceberg tables, read through their logs."""
