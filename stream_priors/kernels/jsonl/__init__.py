"""JSON Lines: `lines` finds the lines and quotes, `parser` the wanted values, and `rows` counts them."""
