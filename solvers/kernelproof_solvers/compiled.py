"""Compiled loops, and the threads that run them.

A compiled function releases the GIL, so plain Python threads run it in parallel. That avoids
numba's own thread pools, which compile slowly and can hang after a fork. Compiled code cannot see
Ctrl-C, so long work must return to Python now and then.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, ParamSpec, Protocol, TypeVar, cast

import joblib
import numba
from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")
R_co = TypeVar("R_co", covariant=True)


class Compiled(Protocol[P, R_co]):
    """A compiled function. `py_func` is the Python function that it was compiled from."""

    @property
    def py_func(self) -> Callable[..., Any]: ...

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


def compiled_with(**options: Any) -> Callable[[Callable[P, T]], Compiled[P, T]]:
    """Like `compiled`, with more options for numba, such as `fastmath`."""

    def decorate(function: Callable[P, T]) -> Compiled[P, T]:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        # Numba tries the install folder, then the user's cache folder. If it can write to
        # neither, each process compiles for itself.
        with suppress(RuntimeError):
            dispatcher.enable_caching()
        return cast("Compiled[P, T]", dispatcher)

    return decorate


def compiled(function: Callable[P, T]) -> Compiled[P, T]:
    """Compile on first use and keep the machine code on disk. Division by zero follows IEEE.

    The stored code is renewed only when the function's own file changes, so a compiled function
    calls only compiled functions of its own file.
    """
    return compiled_with()(function)


def thread_count() -> int:
    """The threads that we may use now: the tightest limit set by the user or by joblib."""
    return min([_cores(), *(pool.num_threads for pool in native_pools().lib_controllers)])


def in_threads(function: Callable[[T], R_co], items: Iterable[T], when: bool = True) -> list[R_co]:
    """`[function(item) for item in items]`, on up to `thread_count()` threads `when` that pays."""
    items = list(items)
    spare = thread_count() - 1 if when and len(items) > 1 else 0
    if not spare:
        return list(map(function, items))
    results: list[Any] = [None] * len(items)
    waiting = list(enumerate(items))[::-1]

    def work() -> None:
        while True:
            try:
                position, item = waiting.pop()
            except IndexError:
                return
            results[position] = function(item)

    helpers = [_helpers(spare).submit(work) for _ in range(min(spare, len(items) - 1))]
    try:
        work()
    finally:
        waiting.clear()  # After an error or Ctrl-C, the helpers take nothing new.
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


@cache
def native_pools() -> ThreadpoolController:
    """The thread pools of BLAS and OpenMP. Finding them takes milliseconds, so it is done once."""
    return ThreadpoolController()


@cache
def _cores() -> int:
    return int(min(joblib.cpu_count(), numba.config.NUMBA_NUM_THREADS))


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    """Nested calls share these threads, so together they keep to the limit."""
    return ThreadPoolExecutor(count, thread_name_prefix="kernelproof")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.cache_clear)  # Threads do not survive a fork.
