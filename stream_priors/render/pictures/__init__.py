"""Draws reports as pictures. Matplotlib loads only with this package."""

from stream_priors.errors import needs_extra

with needs_extra("plot", "drawing a picture"):
    import matplotlib  # noqa: F401
