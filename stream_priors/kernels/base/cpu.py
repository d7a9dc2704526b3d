"""Says whether the processor has AVX2. It is compiled and imported only where there are AVX2 builds."""

from cython.cimports.stream_priors.kernels.base.cpu import SUPPORTS_AVX2

HAS_AVX2: bool = SUPPORTS_AVX2
