"""Every option and its default, for Python and the command line alike: a frozen dataclass for each stage.

The command line imports this package to draw its help, so nothing here imports NumPy.
"""
