"""What is kept: the index, search, the session cache, and the user's own flags, notes and lessons."""
