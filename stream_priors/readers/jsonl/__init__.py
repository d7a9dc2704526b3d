"""JSON Lines files, plain or compressed, and pipes."""
