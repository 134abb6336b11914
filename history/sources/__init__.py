"""Where logs come from: homes, the archive and imports."""
