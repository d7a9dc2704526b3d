"""JSON Lines: `lines` finds the lines and quotes, `parser` and `sweep` the wanted values; `rows` counts them."""
