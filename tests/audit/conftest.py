import pickle

import pytest

from kernelproof.audit import runner, solvers
from kernelproof.workers import Failure


class Inline:
    """Stands in for a worker, so that a test of the judges does not pay for a process."""

    def __init__(self, imports=()):
        self.running = False

    def call(self, function, job, seconds):
        self.running = True
        try:
            return function(job if function is solvers.install else pickle.loads(pickle.dumps(job)))
        except Exception as error:
            return Failure("error", f"{type(error).__name__}: {error}")

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "Worker", Inline)
    monkeypatch.chdir(tmp_path)
