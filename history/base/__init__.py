"""Errors, Sondage's own folders, repositories and the user's database."""
