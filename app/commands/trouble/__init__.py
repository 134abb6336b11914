"""Commands that find trouble."""
