"""This switch lets tests turn the kernels' fast paths off.

Every row then takes the one general route, and must give the same counts. A fast path asks `fast_paths_on()` once for a
block of rows, never for each row.
"""

import cython

ON = cython.declare(cython.bint, True)


def fast_paths_on() -> cython.bint:
    return ON


def set_fast_paths(on: cython.bint) -> None:
    """Turn the fast paths on or off for the whole process. Call it only between counts."""
    global ON
    ON = on
