"""Cloud clusters, through Ray's own launcher. `head.py` runs on the head node, and the rest on the user's machine."""
