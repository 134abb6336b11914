"""Has the user's own model review sessions."""
