"""The errors that a user can put right. Each message gives the cause and the remedy."""


class GpuvecError(Exception):
    """Base of every error that the command line shows without a traceback."""


class InputError(GpuvecError, ValueError):
    """A file, an array or an option that cannot be used."""


class UnknownWordError(GpuvecError, KeyError):
    """A word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes.


class ResourceError(GpuvecError, RuntimeError):
    """A GPU, an MPI library, an optional package or enough memory is missing."""
