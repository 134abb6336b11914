"""What one turn shows by itself."""
