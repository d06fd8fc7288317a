"""From the ledger to the next job. Nothing here knows Ray, or reads a test score."""
