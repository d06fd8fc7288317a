"""Searches replayed on recorded sweeps. `benchmarks/search.py` runs them."""
