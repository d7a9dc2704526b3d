"""Feeds mutated files to kernels that are built with AddressSanitizer and UBSan."""
