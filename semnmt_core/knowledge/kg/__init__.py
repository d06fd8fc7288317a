"""A knowledge graph as constraints on word embeddings, and as entity vectors (Ahmadnia et al. 2020)."""
