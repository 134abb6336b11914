"""Trouble, found from a turn and its neighbours."""
