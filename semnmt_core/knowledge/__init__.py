"""Sources of linguistic knowledge, one folder each."""
