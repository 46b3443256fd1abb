"""A file of each format, a table or a list, to documents: their text and their fields."""
