"""The pane that shows a session's turns."""
