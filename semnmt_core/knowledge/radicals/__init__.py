"""Chinese words from an entropy segmenter, embedded with their characters and radicals (Tan and Wang)."""
