"""What work runs on: threads, memory, devices and MPI ranks. Only this package imports CuPy or mpi4py."""
