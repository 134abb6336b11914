"""Pure functions over the model: phases, signals, subsystems, patterns and redaction."""
