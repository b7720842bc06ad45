"""A hierarchy of concepts, and the files that people keep one in."""
