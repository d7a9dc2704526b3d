"""Loops over the counts of a finished result."""
