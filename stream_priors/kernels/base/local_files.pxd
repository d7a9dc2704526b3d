from stream_priors.kernels.base.bits cimport Bytes, i64

# `will_need` asks the system to start reading a range of a file. On macOS it does nothing.
cdef extern from * nogil:
    """
    #include <fcntl.h>
    #ifdef __APPLE__
    #define will_need(descriptor, start, size) 0
    #else
    #define will_need(descriptor, start, size) posix_fadvise(descriptor, start, size, POSIX_FADV_WILLNEED)
    #endif
    """
    int will_need(int descriptor, i64 start, i64 size)

cdef bytes pack_files(object files)
cdef Bytes next_in_list(Bytes text) noexcept nogil
cdef int open_to_read(Bytes path) noexcept nogil
