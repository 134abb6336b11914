"""What one invocation works with: its options, configuration and output."""
