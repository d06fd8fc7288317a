"""A Ray cluster of several nodes, an autoscaler and an S3 server, all on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from sweeps.storage.bucket import open_store
from tests.sweep.sweeping import launch, stop

ROOT = Path(__file__).parents[2]
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
_HEAD = """
import os, time
from sweeps.executor.start import ray_session
with ray_session(cpus=0):
    import ray
    print("ready", ray.get_runtime_context().gcs_address, os.environ["RAY_AUTH_TOKEN"], flush=True)
    time.sleep(3600)
"""
_WORKER = """
import os, subprocess, sys, time
from sweeps.executor.start import worker_node
address, root, hidden = sys.argv[1:]
os.chdir("/")
subprocess.run(["mount", "-t", "tmpfs", "none", hidden], check=True)
with worker_node(address, cpus=2, gpus=1):
    for package in ("semnmt_core", "sweeps", "tests", "search_spaces"):
        subprocess.run(["mount", "-t", "tmpfs", "none", os.path.join(root, package)], check=True)
    assert not os.listdir(hidden) and not os.listdir(os.path.join(root, "sweeps"))
    print("ready", flush=True)
    time.sleep(3600)
"""
_KEY, SECRET = "testing", "not/a+real-secret"
S3_CLIENT = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}


def need_mounts():
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")


class Nodes:
    """A head with no CPUs, as in the cloud. Workers see neither the source tree nor anything in `head_files`."""

    def __init__(self, root):
        self.root, self.head_files = root, root / "head"
        self.head_files.mkdir()
        self.head = launch(program=("-c", _HEAD), SEMNMT_CACHE=self.head_files / "cache", **S3_CLIENT)
        self.address, self.token = _ready(self.head)
        self.environment = {"RAY_AUTH_TOKEN": self.token, "SEMNMT_CACHE": self.head_files / "cache", **S3_CLIENT}
        """For a driver."""
        self.caches = []

    @contextmanager
    def worker(self):
        """A node with an empty cache, two CPUs and one declared GPU. It ends as a pre-empted machine does."""
        self.caches.append(self.root / f"cache{len(self.caches)}")
        own = {"RAY_AUTH_TOKEN": self.token, "SEMNMT_CACHE": self.caches[-1], **S3_CLIENT}
        node = launch(self.address, ROOT, self.head_files, under=OWN_MOUNTS, program=("-c", _WORKER), **own)
        try:
            _ready(node)
            yield node
        finally:
            stop(node, lambda: os.killpg(node.pid, signal.SIGKILL), -signal.SIGKILL)

    @contextmanager
    def autoscaler(self):
        """Ray's own, which may add one such worker. Yields a file that appears when it asks its provider for that."""
        asked, config = self.root / "asked", self.root / "autoscaler.yaml"
        provider = {"type": "external", "module": "tests.sweep.provider.Provider", "asked": str(asked)}
        provider |= {"disable_node_updaters": True, "foreground_node_launch": True, "worker_liveness_check": False}
        kinds = {"head": ({"CPU": 0}, 0), "spot": ({"CPU": 2, "GPU": 1}, 1)}
        content = {
            **{"cluster_name": "loopback", "provider": provider, "auth": {}, "head_node_type": "head"},
            **{"max_workers": 1, "idle_timeout_minutes": 60, "upscaling_speed": 1, "file_mounts": {}},
            **{name: [] for name in ("cluster_synced_files", "worker_setup_commands", "worker_start_ray_commands")},
            "available_node_types": {
                name: {"resources": resources, "node_config": {}, "min_workers": 0, "max_workers": most}
                for name, (resources, most) in kinds.items()
            },
        }
        config.write_text(json.dumps(content))
        flags = [f"--gcs-address={self.address}", f"--autoscaling-config={config}", f"--logs-dir={self.root}"]
        guards = {"RAY_AUTH_MODE": "token", "RAY_USAGE_STATS_ENABLED": 0, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0}
        program = ("-m", "ray.autoscaler._private.monitor")
        monitor = launch(*flags, program=program, PYTHONPATH=ROOT, RAY_AUTH_TOKEN=self.token, **guards)
        try:
            yield asked
        finally:
            monitor.kill()
            monitor.communicate()

    def close(self):
        assert stop(self.head, self.head.kill, -signal.SIGKILL)[1] == []


@contextmanager
def s3_server(folder):
    """MinIO with one bucket. Yields a function from a path in that bucket to a URI that holds the credentials."""
    if not (minio := shutil.which("minio", path=os.pathsep.join([os.environ["PATH"], str(ROOT / ".servers/bin")]))):
        pytest.skip("needs minio on PATH, or `make servers`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = f"127.0.0.1:{free.getsockname()[1]}"
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", "HOME": str(folder)}
    login = {"MINIO_ROOT_USER": _KEY, "MINIO_ROOT_PASSWORD": SECRET}
    command = [minio, "server", "--quiet", "--address", place, folder / "objects"]
    server = subprocess.Popen(command, env=quiet | login, stdout=subprocess.DEVNULL)

    def uri(path, secret=SECRET):
        return f"s3://{_KEY}:{secret}@{path}?endpoint_override=http://{place}"

    try:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in S3_CLIENT.items():
                patch.setenv(name, value)
            wait_until(lambda: _answers(f"http://{place}/minio/health/cluster"), server)
            from sweeps.storage.bucket import _connect

            _connect(uri("bucket") + "&allow_bucket_creation=true")[0].create_dir("bucket")
            assert open_store(uri("bucket")).keys_under("") == []
            yield uri
    finally:
        server.kill()
        server.wait()


def wait_until(condition, process, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def _answers(url):
    try:
        return build_opener(ProxyHandler({})).open(url, timeout=5).status == 200
    except OSError:
        return False


def _ready(process):
    lines = []
    for line in process.stdout:
        if line.startswith("ready"):
            return line.split()[1:]
        lines.append(line)
    raise AssertionError(f"the node did not start:\n{''.join(lines)}")
