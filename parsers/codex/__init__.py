"""Codex's logs."""
