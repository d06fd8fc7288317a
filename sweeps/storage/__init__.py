"""The spec's `storage`: a place that outlives the driver's machine, from which a sweep can be restored."""
