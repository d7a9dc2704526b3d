"""These modules give all kernels their memory, hashing, sorting and access to files."""
