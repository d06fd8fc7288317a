"""The `tracking` section."""

from typing import Annotated

from pydantic import BeforeValidator, Field, field_serializer

from semnmt_core import Section
from sweeps.tracking.credentials import split


def _checked(uri: object) -> object:
    """Fails with a `SettingError` of its own, since pydantic's would quote the password."""
    if uri is not None:
        split(uri)
    return uri


class TrackingOptions(Section):
    enabled: bool = True
    """Mirror the sweep into MLflow. A later run with this on catches up."""
    uri: Annotated[str | None, BeforeValidator(_checked)] = Field(None, repr=False)
    """An MLflow server to mirror into, in place of the folder's own store. A user and password in it are not saved."""

    @property
    def server(self) -> str | None:
        """`uri` without credentials."""
        return split(self.uri)[0] if self.uri else None

    @property
    def credentials(self) -> dict[str, str]:
        """Those in `uri`, as MLflow's environment variables."""
        return split(self.uri)[1] if self.uri else {}

    @field_serializer("uri")
    def _without_credentials(self, _: str | None) -> str | None:
        return self.server
