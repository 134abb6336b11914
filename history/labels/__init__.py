"""Reading what the user's own model said of the turns."""
