"""What a whole session or repository shows."""
