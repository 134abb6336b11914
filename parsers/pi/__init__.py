"""pi's logs."""
