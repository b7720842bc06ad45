"""What the `evaluate` stage needs."""
