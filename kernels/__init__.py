"""CUDA sources, one kernel a file. They are installed as gpuvec.kernels, and compiled when first launched."""
