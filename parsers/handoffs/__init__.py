"""Handoffs and ledgers in a project's thoughts folder."""
