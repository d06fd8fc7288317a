"""semnmt's speed beside its peers', measured in one run."""
