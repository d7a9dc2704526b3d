"""The label rules: pure functions that run on distinct values, never on rows."""
