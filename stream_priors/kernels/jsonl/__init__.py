"""Counts JSON Lines.

`lines` finds the lines and quotes. `parser` finds the wanted values a line at a time, and `sweep` in many lines at
once; both use the grammar in `tokens`. `values` holds what they find, and `rows` gives it to the counters.
"""
