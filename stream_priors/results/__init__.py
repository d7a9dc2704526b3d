"""Turns raw counts into results, holds the formulas, and runs the commands on stored results."""
