"""What a shell command did, and how it failed."""
