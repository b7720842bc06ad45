"""The HTML page about a model."""
