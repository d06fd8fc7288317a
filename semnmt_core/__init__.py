"""One translation model, from text to score."""
