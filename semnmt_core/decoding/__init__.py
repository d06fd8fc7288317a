"""From trained weights to translations."""
