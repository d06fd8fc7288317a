"""The `tracking` section."""

from semnmt_core import Section


class TrackingOptions(Section):
    enabled: bool = True
    """Mirror the sweep into MLflow. A later run with this on catches up."""
