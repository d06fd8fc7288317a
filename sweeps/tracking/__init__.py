"""Mirrors the ledger into MLflow, in a process beside the driver. Replaying it changes nothing."""
