"""Ways to see a model: plots, an HTML page, and sentences from its corpus."""
