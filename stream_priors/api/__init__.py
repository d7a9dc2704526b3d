"""The Python interface. `functions.py` and `counts.py` have the calls, and `result.py` has what most of them return."""
