"""Where the files are, and their bytes. Nothing here parses data."""
