cdef extern from *:
    bint SUPPORTS_AVX2 '(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))'
