"""Listing the files of Delta and Iceberg tables, by reading their logs."""
