"""The network that nodes on Google Cloud run in. Ray would take the project's first, whatever its firewall admits."""

from typing import Any

from semnmt_core import SemnmtError
from sweeps.cloud.config import Config, node_configs

NETWORK = "semnmt"
_LINK = f"global/networks/{NETWORK}"
_RULES = {
    "ssh": {"sourceRanges": ["0.0.0.0/0"], "allowed": [{"IPProtocol": "tcp", "ports": ["22"]}]},
    # The range from which a network's automatic subnets are taken.
    "internal": {"sourceRanges": ["10.128.0.0/9"], "allowed": [{"IPProtocol": "all"}]},
}


class Gcp:
    library = "googleapiclient"

    def __init__(self, config: Config) -> None:
        self.project = config["provider"]["project_id"]
        cards = (card for node in node_configs(config) for card in node.get("networkInterfaces", []))
        self.used = any(card.get("network") == _LINK for card in cards)

    def needs(self) -> str | None:
        return f"the network {NETWORK} in {self.project}, open to SSH alone" if self.used else None

    def prepare(self) -> None:
        from google.auth.exceptions import GoogleAuthError
        from googleapiclient import discovery, errors

        try:
            self.create_network(discovery.build("compute", "v1", cache_discovery=False))
        except (GoogleAuthError, errors.Error) as error:
            raise SemnmtError(f"cannot set up {self.needs()}: {error}") from None

    def create_network(self, compute: Any) -> None:
        """Create what is missing of the network and its firewall."""
        self._create(compute, compute.networks(), {"name": NETWORK, "autoCreateSubnetworks": True})
        for name, rule in _RULES.items():
            self._create(compute, compute.firewalls(), {"name": f"{NETWORK}-{name}", "network": _LINK, **rule})

    def grant(self, storage: str) -> str | None:
        """Nothing: the account that Ray creates may use the objects in all of the project's buckets."""
        return None

    def allow(self, storage: str) -> None:
        """See `grant`."""

    def _create(self, compute: Any, kind: Any, body: dict[str, Any]) -> None:
        if kind.list(project=self.project, filter=f"name = {body['name']}").execute().get("items"):
            return
        operation = kind.insert(project=self.project, body=body).execute()
        while operation["status"] != "DONE":
            operation = compute.globalOperations().wait(project=self.project, operation=operation["name"]).execute()
        if "error" in operation:
            raise SemnmtError(f"cannot set up {self.needs()}: {operation['error']['errors'][0]['message']}")
