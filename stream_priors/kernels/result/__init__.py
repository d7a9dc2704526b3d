"""These modules loop over the counts of a finished result, to sort, compare and format them."""
