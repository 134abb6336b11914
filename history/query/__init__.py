"""Parses a query, and matches it against text that is not in the index."""
