"""gpuvec in scikit-learn pipelines."""
