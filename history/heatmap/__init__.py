"""Adds up trouble by subsystem."""
