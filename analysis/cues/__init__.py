"""Phrases that hint at trouble, and their weights."""
