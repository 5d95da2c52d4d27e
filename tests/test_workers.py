import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kernelproof import workers
from kernelproof.workers import Failure, Worker


def test_answers_and_progress_come_in_order():
    seen = []
    answers = workers.run(math.sqrt, [4, -1, 9], seconds=60, progress=lambda *x: seen.append(x))
    assert answers[::2] == [2, 3]
    assert answers[1].kind == "error"
    assert answers[1].message.startswith("ValueError")
    assert seen == list(zip([4, -1, 9], answers, strict=True))
    assert workers.run(math.sqrt, [], seconds=1) == []


@pytest.mark.parametrize(
    ("function", "job", "kind"),
    [
        (os._exit, 0, "crash"),
        (sys.exit, 3, "crash"),
        (signal.raise_signal, signal.SIGSEGV, "crash"),
        (time.sleep, 1000, "timeout"),
        (open, os.devnull, "error"),  # the answer does not pickle
    ],
)
def test_a_failure_costs_one_job(function, job, kind):
    with Worker() as worker:
        failure = worker.call(function, job, 0.2 if kind == "timeout" else 60)
        assert isinstance(failure, Failure)
        assert failure.kind == kind
        assert worker.call(abs, -2, 60) == 2


def test_each_job_can_have_its_own_limit():
    answers = workers.run(time.sleep, [0.3, 1000], seconds={0.3: 60, 1000: 0.1}.get)
    assert answers == [None, Failure("timeout", "no answer within 0.1 s")]


def test_prints_and_reads_touch_nothing(capfd):
    with Worker() as worker:
        assert worker.call(os.system, "echo out; echo err >&2; cat", 60) == 0
        assert worker.call(print, "x" * 100_000, 60) is None
    assert capfd.readouterr() == ("", "")


def test_a_missing_import_is_each_job_s_failure():
    answers = workers.run(abs, [1, 2], seconds=60, imports=["no_such_module"], count=1)
    assert [answer.kind for answer in answers] == ["error", "error"]


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_unguarded_script_leaves_no_process_behind(tmp_path, ending):
    script, pids = tmp_path / "script.py", tmp_path / "pids"
    script.write_text(
        "import os, signal\n"
        "from kernelproof import workers\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "print('started', flush=True)\n"
        "jobs = ['echo $$ $PPID >> pids; exec sleep 1000'] * 50\n"
        "workers.run(os.system, jobs, seconds=1000, count=2)\n"
    )
    with subprocess.Popen(
        [sys.executable, script], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        assert eventually(lambda: pids.exists() and len(pids.read_text().split()) == 4)
        parent.send_signal(ending)
        assert parent.communicate(timeout=60)[0] == b"started\n"
    assert eventually(lambda: not any(map(alive, pids.read_text().split())))
