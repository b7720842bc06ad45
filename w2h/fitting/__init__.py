"""What is learnt on top of the vectors."""
