"""Textual widgets. Values come down and messages go up; they open no file."""
