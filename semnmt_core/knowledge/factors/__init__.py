"""Word segmentation and tags on the source, and Korean morphemes on the target (Vu et al. 2021, section 3)."""
