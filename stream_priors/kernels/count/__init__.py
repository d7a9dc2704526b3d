"""These modules count blocks of rows from any format into a tally. Start with column.py, counter.py and tally.py."""
