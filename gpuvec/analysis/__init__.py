"""Questions that need a corpus as well as a model."""
