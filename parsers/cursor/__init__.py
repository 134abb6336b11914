"""Cursor's logs."""
