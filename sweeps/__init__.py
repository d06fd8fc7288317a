"""Many models: search, confirmation and the verdict."""
