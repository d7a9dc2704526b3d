"""These modules are shared by the kernels that read text: bit masks of its bytes, and parsers of numbers and times."""
