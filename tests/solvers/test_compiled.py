import multiprocessing
import subprocess
import sys
import threading
import time

import numba.core.caching
import pytest
from threadpoolctl import threadpool_limits

from kernelproof_solvers import compiled


def twice(x):
    return 2 * x


def test_results_keep_their_order_and_calls_may_nest():
    nested = compiled.in_threads(lambda n: sum(compiled.in_threads(twice, range(n))), range(20))
    assert nested == [n * (n - 1) for n in range(20)]


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        compiled.in_threads(lambda n: 1 / (n - 7), range(20))


def test_a_thread_limit_is_respected():
    with threadpool_limits(1):
        assert compiled.thread_count() == 1
        used = compiled.in_threads(lambda _: threading.get_ident(), range(99))
    assert set(used) == {threading.get_ident()}


def test_nested_calls_share_the_limit(monkeypatch):
    def thread(_):
        time.sleep(0.001)
        return threading.get_ident()

    monkeypatch.setattr(compiled, "_cores", lambda: 8)
    monkeypatch.setattr(compiled, "thread_count", lambda: 2)
    used = compiled.in_threads(lambda _: compiled.in_threads(thread, range(4)), range(4))
    assert len(set().union(*used)) <= 2


def meet_in_two_threads():
    barrier = threading.Barrier(2, timeout=20)
    compiled.in_threads(lambda _: barrier.wait(), range(2))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_threads_work_after_a_fork(monkeypatch):
    monkeypatch.setattr(compiled, "thread_count", lambda: 2)
    meet_in_two_threads()
    child = multiprocessing.get_context("fork").Process(target=meet_in_two_threads)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_code_still_compiles_where_nothing_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    function = compiled.compiled(twice)
    assert function(21) == 42
    assert function.stats.cache_path is None


def test_one_estimator_does_not_load_the_others():
    code = (
        "import sys, kernelproof_solvers as k; assert 'numba' not in sys.modules; "
        "k.SmoothingSpline; assert 'kernelproof_solvers.kernels' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
