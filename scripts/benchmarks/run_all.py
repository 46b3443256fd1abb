"""Every feature on the CPU, with a table for each text. Give a small and a large one; gpu.py has the GPU's table."""

import building
import harness
import queries
import reading
import selection
import spectral
import tagging

if __name__ == "__main__":
    harness.main(
        *(part.measure for part in (reading, building, tagging, selection, queries, spectral)), building.starting
    )
