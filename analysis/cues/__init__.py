"""Phrases and words that hint at trouble, and their fitted weights."""
