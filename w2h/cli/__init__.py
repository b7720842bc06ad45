"""The `w2h` command, a thin layer on the Python interface."""
