"""Commands that list, search and read sessions."""
