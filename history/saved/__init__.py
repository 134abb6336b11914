"""What the user keeps: flags, notes and lessons."""
