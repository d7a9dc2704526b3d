"""What is worked out from counts: the formulas, and the commands on stored results."""
