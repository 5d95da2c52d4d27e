"""Run functions in other processes, so that a crash or a hang costs one job and nothing else.

A worker is a fresh interpreter that answers pickled requests on a pipe. It is started directly, not
through multiprocessing, so the user's main script is never run again. It leads a process group of
its own: Ctrl-C reaches only the parent, and one signal ends the worker with all that it started.
"""

import contextlib
import faulthandler
import gc
import importlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any, Literal, Self, TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from kernelproof.workers import _serve; _serve()"
_START_SECONDS = 300.0  # imports are not charged to a job, but may not hang for ever either


@dataclass(frozen=True)
class Failure:
    """Stands in for the answer of a job that raised, killed its process or ran out of time."""

    kind: Literal["error", "crash", "timeout"]
    message: str
    traceback: str = ""


class Worker:
    """One process, started on first use and again after a crash or a time-out."""

    def __init__(self, imports: Sequence[str] = ()) -> None:
        self._imports = tuple(imports)
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()  # `close` may come from another thread

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def call(self, function: Callable[[Job], Answer], job: Job, seconds: float) -> Answer | Failure:
        """`function(job)` in the worker. The function is module-level; job and answer pickle."""
        if not self.running and (failure := self._start()):
            return failure
        return self._ask(function, job, seconds)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _start(self) -> Failure | None:
        self._stop()
        with self._lock:
            if self._closed:
                return Failure("crash", "the worker was closed")
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        failure = self._ask(_import, self._imports, _START_SECONDS)
        if failure:
            self._stop()
        return failure

    def _ask(self, function: Callable[[Job], Answer], job: Job, seconds: float) -> Answer | Failure:
        process = self._process
        if not (process and process.stdin and process.stdout):
            return Failure("crash", "the worker was closed")
        request = pickle.dumps((function, job))
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process.pid)

        timer = threading.Timer(seconds, expire)
        timer.daemon = True
        timer.start()
        try:
            _send(process.stdin, (request, seconds))
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop()
            if expired.is_set():
                return Failure("timeout", f"no answer within {seconds:g} s")
            return Failure("crash", _describe_exit(process.wait()))
        except BaseException:  # Ctrl-C: the late answer must not be taken for the next job's
            self._stop()
            raise
        finally:
            timer.cancel()
        answer: Answer | Failure = pickle.loads(reply)
        return answer

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            _kill(process.pid)
            with contextlib.suppress(OSError), process:  # closes the pipes and waits
                pass


def available_cpus() -> int:
    """The CPUs that this process may use, after affinity and a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def run(
    function: Callable[[Job], Answer],
    jobs: Iterable[Job],
    *,
    seconds: float | Callable[[Job], float],
    imports: Sequence[str] = (),
    count: int | None = None,
    progress: Callable[[Job, Answer | Failure], object] | None = None,
) -> list[Answer | Failure]:
    """Map `function` over `jobs` in up to `count` workers, giving each job `seconds`.

    The function's module and `imports` are loaded before any clock starts. `progress` is called in
    this thread with each job and its answer, in the jobs' order, as soon as they are known.
    """
    jobs = list(jobs)
    count = min(count or available_cpus(), len(jobs)) if len(jobs) > 1 else 1
    workers = [Worker([function.__module__, *imports]) for _ in range(count)]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def attend(job: Job) -> Answer | Failure:
        worker = idle.get()
        try:
            return worker.call(function, job, seconds(job) if callable(seconds) else seconds)
        finally:
            idle.put(worker)

    answers = []
    with ThreadPoolExecutor(count) as threads, contextlib.ExitStack() as closing:
        for worker in workers:
            closing.enter_context(worker)
        for job, answer in zip(jobs, threads.map(attend, jobs), strict=True):
            answers.append(answer)
            if progress:
                progress(job, answer)
    return answers


def _kill(leader: int) -> None:
    with contextlib.suppress(OSError):  # already gone
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _describe_exit(code: int) -> str:
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return f"the process ended without an answer ({how})"


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _import(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    calm_collector()


def calm_collector() -> None:
    """Our work makes many small objects that live long, which the collector would keep visiting."""
    gc.freeze()
    gc.set_threshold(400_000, 20, 100)


def _serve() -> None:
    """The worker's life. The pipes move to private descriptors, out of reach of any print."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    del sys.argv[1:]
    inbox: queue.SimpleQueue[tuple[bytes, float]] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:  # the parent is gone
            _kill(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    while True:
        request, seconds = inbox.get()
        # If the parent is killed while a job holds the GIL, only this C-level timer can end it.
        faulthandler.dump_traceback_later(seconds + 10, exit=True, file=nowhere)
        reply = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        _send(replies, reply)


def _answer(request: bytes) -> bytes:
    try:
        function: Callable[[Any], object]
        function, job = pickle.loads(request)
        return pickle.dumps(function(job))
    except Exception as error:
        message = f"{type(error).__name__}: {error}"
        return pickle.dumps(Failure("error", message, traceback.format_exc()))
    except BaseException as error:  # sys.exit() in a job must not wait for other threads
        return pickle.dumps(Failure("crash", f"the job ended its process with {error!r}"))
