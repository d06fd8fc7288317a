"""One module for each command of `sweeps.cli`."""
