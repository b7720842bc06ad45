"""A stored model, its parts, and the scores that they give."""
