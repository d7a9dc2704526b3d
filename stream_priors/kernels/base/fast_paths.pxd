cdef bint fast_paths_on() noexcept nogil
