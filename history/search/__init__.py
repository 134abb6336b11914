"""Searches turns, lists sessions and reads turns back."""
