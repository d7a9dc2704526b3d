from posix.stat cimport struct_stat
from stream_priors.kernels.base.bits cimport Bytes

cdef extern from *:
    """
    #include <sys/stat.h>
    #ifdef __APPLE__
    #define st_mtim st_mtimespec
    #define st_ctim st_ctimespec
    #endif
    """

cdef enum:
    VERSION_BYTES = 96  # room for four 64-bit numbers as text

ctypedef struct_stat* Status

cdef int format_version(Status status, char* text) noexcept nogil
cdef bint has_version(int descriptor, Bytes version) noexcept nogil
