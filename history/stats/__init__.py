"""Counts tokens, tools and cost."""
