"""Gemini CLI's logs."""
