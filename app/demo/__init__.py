"""An invented history that shows every feature."""
