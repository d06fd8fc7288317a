"""A cloud for Ray's autoscaler that has only the head. It notes a request for a worker, which the test then starts."""

from pathlib import Path

from ray.autoscaler import tags
from ray.autoscaler.node_provider import NodeProvider


class Provider(NodeProvider):
    def non_terminated_nodes(self, tag_filters):
        return ["head"] if tag_filters.items() <= self.node_tags("head").items() else []

    def node_tags(self, node_id):
        return {
            tags.TAG_RAY_NODE_KIND: tags.NODE_KIND_HEAD,
            tags.TAG_RAY_USER_NODE_TYPE: "head",
            tags.TAG_RAY_NODE_STATUS: tags.STATUS_UP_TO_DATE,
        }

    def internal_ip(self, node_id):
        return "127.0.0.1"

    def create_node(self, node_config, node_tags, count):
        Path(self.provider_config["asked"]).write_text(node_tags[tags.TAG_RAY_USER_NODE_TYPE])
