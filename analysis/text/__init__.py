"""Makes log text safe and readable."""
