"""Memory, hashing and sorting, which all kernels share."""
