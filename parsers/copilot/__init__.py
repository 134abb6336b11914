"""Copilot CLI's logs."""
