"""Commands that set Sondage up and maintain it."""
