"""Commands for what the user keeps."""
