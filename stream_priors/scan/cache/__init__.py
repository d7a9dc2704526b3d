"""The state file of `--state`."""
