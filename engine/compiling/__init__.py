"""How numba compiles and caches the kernels."""
