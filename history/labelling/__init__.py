"""Having the user's own model label turns: what is still to read, what it is asked, and what is kept."""
