"""Runs under fairseq's interpreter, which is older than ours and has none of our dependencies."""
