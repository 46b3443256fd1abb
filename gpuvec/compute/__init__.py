"""Where the arithmetic runs: devices, threads, MPI ranks, Numba kernels and CUDA launchers."""
