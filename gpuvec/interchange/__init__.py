"""Other tools' files: vectors and benchmark sets."""
