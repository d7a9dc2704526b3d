"""Where the files are, and their bytes. Nothing here parses data."""

from stream_priors.sources.handles import open_bytes
from stream_priors.sources.listing import list_files
from stream_priors.sources.outputs import would_read

REMOTE_TASKS = 64  # remote files to read at once: they wait on the network, not on a core

__all__ = ["REMOTE_TASKS", "list_files", "open_bytes", "would_read"]
