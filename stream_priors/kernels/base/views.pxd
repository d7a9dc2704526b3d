# These types are views of Python arrays. They are apart from bits.pxd because Cython adds all of its memoryview code
# to any module that sees them, which triples the time to compile it and slows its import.
from libc.stdint cimport int64_t, uint32_t

ctypedef uint32_t[::1] U32View
ctypedef int64_t[::1] I64View
ctypedef double[::1] F64View
