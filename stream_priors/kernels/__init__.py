"""Loops that Cython compiles and that run without the GIL: bytes in, counts out.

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
