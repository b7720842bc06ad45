"""Hierarchies of terms."""
