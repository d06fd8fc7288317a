"""The encoder-decoder architectures."""
