"""Rules from decision trees (Pakzad and Analoui 2022): the words whose WF, WS and NZ pass some thresholds."""

from gpuvec.selection.rules.selector import select_rules

__all__ = ["select_rules"]
