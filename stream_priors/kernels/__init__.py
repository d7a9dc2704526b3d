"""The kernels are the loops that turn bytes into counts. Cython compiles them, and most run without the GIL.

A kernel is a .py file. The .pxd file beside it declares its fields, constants and C signatures. A small function that
must be inlined is written in full in a .pxd file, since Cython warns about a bare `inline` declaration there. A C
function that has no result returns 0, which leaves -1 to signal an exception.

On x86-64, setup.py builds the hottest modules a second time, into `avx2/`. Where the processor can run those, their
folders are searched first, so they are imported under the usual names. STREAM_PRIORS_PORTABLE=1 leaves them unused.
"""

import os
from importlib import import_module

AVX2_BUILDS = os.path.join(os.path.dirname(__file__), "avx2")

if os.path.isdir(AVX2_BUILDS) and not os.environ.get("STREAM_PRIORS_PORTABLE"):
    from stream_priors.kernels.base.cpu import HAS_AVX2

    for package in os.scandir(AVX2_BUILDS):
        if HAS_AVX2 and package.is_dir():
            import_module(f"{__name__}.{package.name}").__path__.insert(0, package.path)
