"""Standing preferences that the person had to repeat: finding them, writing them down, and whether it helped."""
