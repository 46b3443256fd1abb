"""Every CPU benchmark, as one table. Run it on a small and on a large text; gpu.py has the GPU's table."""

import building
import harness
import queries
import selection
import spectral

if __name__ == "__main__":
    harness.main(building.measure, building.starting, selection.measure, queries.measure, spectral.measure)
