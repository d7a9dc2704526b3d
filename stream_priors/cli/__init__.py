"""The command line. `main.py` starts it, `arguments.py` parses its arguments, and `commands.py` does the work."""
