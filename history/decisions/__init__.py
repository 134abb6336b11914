"""Handoffs, and the decisions in them and in sessions."""
