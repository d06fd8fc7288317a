"""Runs the planner's jobs on Ray. It keeps nothing: whatever matters is in the ledger."""
