"""A Model and what it answers: neighbours, texts and scales."""
