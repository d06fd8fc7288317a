"""From a prepared corpus to trained weights."""
