"""Loops that Cython compiles and that run without the GIL: bytes in, counts out."""
