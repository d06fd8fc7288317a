"""Sweeps on an existing cluster whose worker cannot see the head's files, and in a real S3 server."""

import gzip
import json
import shutil
import signal

import psutil
import pytest

from sweeps.results import read_results
from sweeps.storage.bucket import open_store
from tests.core.tiny_bert import write_tiny_bert
from tests.core.toys import write_graph_task
from tests.sweep.clusters import ROOT, SECRET, Nodes, need_mounts, s3_server, wait_until
from tests.sweep.engines.recipes import SHAPE, needs_fairseq, write_plugin
from tests.sweep.invariants import Watch, check_invariants, outcomes, stop_cleanly
from tests.sweep.sweeping import TINY, descendants, finish, launch, wait_for, write_spec

pytestmark = pytest.mark.acceptance

AMR = [ROOT / "search_spaces/amr.yaml"]
PLUGIN = """
import pathlib
from semnmt_core import Location, Source, SourceSettings

class Own(SourceSettings):
    words: Location | None = None

    @property
    def enabled(self):
        return self.words is not None

class Listed(Source[Own]):
    def initialise(self, model, subwords):
        assert pathlib.Path(self.own.words).read_text() == "cat"
"""
EVERY_KIND_OF_FILE = f"""{TINY}
arms:
  plain: {{}}
  amr: {{graph: {{source: amr, width: 16, heads: 2}}}}
  kg: {{kg: {{constraint: monolingual, triples: graph/facts.tsv}}}}
  bert: {{bert: {{model: bert}}}}
  plugin: {{listed.words: words.txt}}
  fairseq: {{engine: fairseq, fairseq: {SHAPE.replace("arch: transformer", "arch: plugged, user_dir: my code/plugin")}}}
confirm: {{seeds: 0}}
resources: {{gpus: 0.5}}
"""
BY_HAND = """
import functools, hashlib, json, os, pathlib, random, sys, time
from semnmt_core import InputError
from sweeps.executor.cluster import Cluster
from sweeps.spec.options import ResourceOptions
from sweeps.storage.bucket import open_store
from sweeps.store import FolderStore, SplitStore

def annotate(parser, chunk):
    if chunk == "bad":
        raise InputError("no such parser")
    return chunk, os.environ["CUDA_VISIBLE_DEVICES"], pathlib.Path(parser, "weights").read_text()

def round_trip(store, key):
    data = random.randbytes(1_000_003) * 600
    started = time.monotonic()
    store.put(key, data)
    assert store.get(key) == data
    return type(store).__name__, hashlib.sha256(data).hexdigest(), round(time.monotonic() - started, 1)

address, root, uri = sys.argv[1], pathlib.Path(sys.argv[2]), sys.argv[3]
folder, bucket = FolderStore(root / "big"), open_store(uri)
with Cluster(ResourceOptions(gpus=0.5), folder, address, SplitStore(bucket, folder)) as cluster:
    parse = functools.partial(annotate, str(root / "parser"))
    assert list(cluster.spread(parse, range(9))) == [(chunk, "0", "heavy") for chunk in range(9)]
    try:
        list(cluster.spread(parse, ["bad"]))
    except InputError as error:
        print("refused:", error)
    import ray
    supplies = cluster.capacity.supplies
    for name, store in {"folder": folder, "storage": bucket}.items():
        there = ray.remote(lambda: round_trip(getattr(supplies.own_store(), name), "checkpoints/0001-1"))
        route, digest, seconds = ray.get(there.remote())
        assert hashlib.sha256(store.get("checkpoints/0001-1")).hexdigest() == digest
        print("600 MB to the", name, "and back by", route, "in", seconds, "s")
    status = supplies.depot.run(pathlib.Path("/proc/self/status").read_text)
    print("peak of the relay in kB:", status.partition("VmHWM:")[2].split()[0])
"""


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    need_mounts()
    nodes = Nodes(tmp_path_factory.mktemp("cluster"))
    yield nodes
    nodes.close()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    with s3_server(folder) as uri:
        yield uri
    shutil.rmtree(folder)


def test_the_default_sweep_scales_from_zero_and_survives_losing_its_worker(nodes):
    out, home = nodes.head_files / "amr", nodes.head_files / "home"
    (home / ".ray").mkdir(parents=True)
    command = ["run", *AMR, "--out", out, "--address", nodes.address]
    environment = {name: value for name, value in nodes.environment.items() if name != "RAY_AUTH_TOKEN"}
    assert "wants its token" in finish(launch(*command, HOME=home, **environment), 2)
    (home / ".ray/auth_token").write_text(nodes.token)
    with nodes.autoscaler() as asked, Watch(out) as watch:
        refusal = finish(launch(*command, "--set=resources.cpus=3", HOME=home, **environment), 2)
        assert "3 CPUs and 1 GPUs" in refusal and "2 CPUs and 1 GPUs" in refusal
        driver = launch(*command, "--set=resources.gpus=0.5", HOME=home, **environment)
        try:
            wait_until(asked.exists, driver)
            with nodes.worker():
                wait_for(driver, out, lambda r: any(t.state == "running" and t.updates for t in r.trials[2:]))
            with nodes.worker():
                output = stop_cleanly(driver, lambda: None, 0)
        finally:
            driver.kill()
    print(output, check_invariants(out, watch), outcomes(out))
    results = read_results(out)
    assert "2 at a time, each with 1 CPU and 0.5 GPU" in output
    assert results.finished and "failed" not in {trial.state for trial in results.trials}
    assert outcomes(out)["preempted"] and not outcomes(out)["lost"]
    assert json.loads((out / "verdict.json").read_text())["comparisons"]
    for cache in nodes.caches[-2:]:
        stages = {path.relative_to(cache) for path in cache.glob("*/*") if path.is_dir()}
        built = {stage.parts[0] for stage in stages if not (nodes.head_files / "cache" / stage).is_dir()}
        assert len(stages) > 5 and not built


@needs_fairseq
def test_every_kind_of_file_reaches_the_worker_and_a_new_head_restores_the_sweep_from_s3(nodes, s3):
    root = nodes.head_files
    write_graph_task(root / "corpus")
    (root / "corpus/private.bin").write_text("not for the workers")
    (root / "graph").mkdir()
    (root / "graph/facts.tsv").write_text("head\trelation\ttail\nab\tnear\tcd\ncd\tnear\tef\nef\tfar\tab\n")
    (root / "words.txt").write_text("cat")
    (root / "listed.py").write_text(PLUGIN)
    write_tiny_bert(root / "bert")
    write_plugin(root)
    spec, out, storage = write_spec(root, EVERY_KIND_OF_FILE), root / "out", s3("bucket/a sweep")
    command = ["run", spec, "--out", out, "--address", nodes.address, "--set"]
    environment = nodes.environment | {"PYTHONPATH": root, "SEMNMT_PLUGINS": "listed=listed:Listed"}
    outputs = [finish(launch(*command, f"storage={s3('bucket/x', 'wrong' + SECRET)}", **environment), 2)]
    assert "storage: cannot be used" in outputs[0] and not out.exists()

    with nodes.worker() as worker:
        driver = launch(*command, f"storage={storage}", "--set=tracking.enabled=false", **environment)
        before = wait_for(driver, out, lambda r: any(t.state == "running" and t.updates >= 8 for t in r.trials[1:]))
        outputs.append(stop_cleanly(driver, driver.kill, -signal.SIGKILL))
        wait_until(lambda: not descendants(worker, r"^ray::.*(Worker|Trainable)"), worker, 60)
        shutil.rmtree(out)
        driver = launch(*command, f"storage={storage}", **environment)
        # fairseq's server, the process that clears up after it, and then the session that trains.
        wait_until(lambda: len(descendants(worker, "fairseq.child.server")) == 3, driver)
        max(descendants(worker, "fairseq.child.server"), key=psutil.Process.create_time).kill()
        outputs.append(stop_cleanly(driver, lambda: None, 0))

    after = read_results(out)
    print(outputs[-1], check_invariants(out, storage=open_store(storage)), outcomes(out))
    assert "Restored" in outputs[-1] and after.id == before.id
    assert [trial.state for trial in after.trials] == ["complete"] * 6 and outcomes(out)["lost"] == 1
    for old, new in zip(before.trials, after.trials, strict=False):
        assert old.evaluations[:-1] == new.evaluations[: max(0, len(old.evaluations) - 1)]
    assert (out / "best/model.json").exists()
    sent = [path.read_bytes() for path in (nodes.caches[-1] / "inputs").glob("*/content")]
    assert len(sent) == len(set(sent)) > 10 and b"not for the workers" not in sent
    stored = open_store(storage)
    saved = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    saved += [gzip.decompress(stored.get("ledger.db.gz")), stored.get("spec.yaml"), stored.get("driver.json")]
    assert not any(b"real-secret" in content for content in [*saved, *map(str.encode, outputs)])


def test_annotation_is_spread_and_a_600_mb_checkpoint_makes_the_round_trip(nodes, s3):
    (nodes.head_files / "parser").mkdir()
    (nodes.head_files / "parser/weights").write_text("heavy")
    with nodes.worker():
        arguments = nodes.address, nodes.head_files, s3("bucket/big")
        print(output := finish(launch(*arguments, program=("-c", BY_HAND), **nodes.environment)))
    shutil.rmtree(nodes.head_files / "big")
    assert "refused: no such parser" in output
    assert "folder and back by RelayedStore" in output and "storage and back by BucketStore" in output
    assert int(output.partition("peak of the relay in kB:")[2].split()[0]) < 450_000
