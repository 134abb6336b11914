"""What the insights count: steps, errors, workflows and instructions."""
