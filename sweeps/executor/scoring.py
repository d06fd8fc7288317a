"""Scores the translations of GPU workers in the driver, so that no GPU waits for METEOR or TER."""

from concurrent.futures import Executor, Future

from sweeps.executor.recorder import Recorder
from sweeps.executor.worker import Event, Translated, score_job
from sweeps.planner.planner import Job


class Scoring:
    """Stands between workers and the recorder. A trial that it is scoring is still running, but holds no worker."""

    def __init__(self, recorder: Recorder, thread: Executor) -> None:
        self.recorder = recorder
        self._thread = thread
        self.pending: dict[int, Future[Event]] = {}

    def take(self, job: Job, event: Event | Translated) -> None:
        if isinstance(event, Translated):
            self.pending[job.trial] = self._thread.submit(score_job, job, event)
        else:
            self.recorder.record(job.trial, event)

    def collect(self) -> None:
        """Record the scores that are ready."""
        for number in [number for number, future in self.pending.items() if future.done()]:
            self.recorder.record(number, self.pending.pop(number).result())
