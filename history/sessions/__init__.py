"""Reads sessions from the index."""
