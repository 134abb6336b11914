"""The model and one module a log format. Knows no index and no screen."""
