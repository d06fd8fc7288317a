"""BERT fusion (Zhu et al. 2020), as Vu et al. 2021 use it."""
