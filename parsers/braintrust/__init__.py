"""Traces of Claude Code that were imported from Braintrust."""
