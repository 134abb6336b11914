"""Writes the index."""
