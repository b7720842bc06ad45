"""One Document for each kind of file."""
