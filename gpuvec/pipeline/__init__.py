"""The methods as recipes, and their stages as calls."""
