"""Rules from decision trees (Pakzad and Analoui 2022): the words whose WF, WS and NZ pass some thresholds."""
