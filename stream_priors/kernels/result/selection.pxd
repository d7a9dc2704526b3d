from stream_priors.kernels.base.bits cimport i64

ctypedef double* Doubles

cdef inline double select(Doubles values, i64 size, i64 rank) noexcept:
    """Return the value that has `rank` others below it. Reorders `values`, so that those others come before it."""
    cdef i64 low = 0, high = size - 1, left, right
    cdef double pivot
    while low < high:  # Hoare's selection
        pivot, left, right = values[(low + high) // 2], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        if rank <= right:
            high = right
        elif rank >= left:
            low = left
        else:
            break
    return values[rank]

cdef inline double median(Doubles values, i64 size) noexcept:
    """Return the median of at least one value. Reorders `values`."""
    cdef double upper = select(values, size, size // 2)
    return upper if size % 2 else (upper + select(values, size // 2, size // 2 - 1)) / 2
