"""What the `train` stage needs."""
