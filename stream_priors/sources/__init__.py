"""Where the files are, and their bytes. Nothing here parses data."""

from stream_priors.sources.handles import open_bytes
from stream_priors.sources.listing import list_files

__all__ = ["list_files", "open_bytes"]
