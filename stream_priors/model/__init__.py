"""Options, files and counts as plain values. Every other package shares them."""
