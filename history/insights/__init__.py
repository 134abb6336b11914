"""What recurs across sessions."""
