"""From columns of codes to a tally: the counter and its parts."""
