"""How the index is stored."""
