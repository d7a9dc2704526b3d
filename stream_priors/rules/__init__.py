"""Options, label identity, filters and warnings: plain Python that runs on distinct values, never on rows."""
