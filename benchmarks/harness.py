"""Rows, and how one is measured.

Any module in this folder may define `ROWS`. Each contender runs in a process of its own, so that
no other library's threads or memory are in its way.
"""

import ctypes
import importlib
import multiprocessing
import pkgutil
import re
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

OURS = "kernelproof"
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
REPEAT_SECONDS = 0.7  # Repeat for this long, and keep the best time.
ONCE_SECONDS = 2.5  # A peer slower than this runs once. Ours always runs again, once compiled.

Contender = Callable[[Any], Callable[[], Any]]
"""Takes the row's data, imports and prepares, and returns the call to time."""


class Missing(Exception):
    """A peer or a data set is not here. The message says how to get it."""


@dataclass(frozen=True)
class Row:
    name: str
    data: Callable[[], Any]  # Seeded: every process calls it.
    contenders: Mapping[str, Contender]  # OURS, and the peers.
    # data -> result -> its error; or the peer whose result stands for the truth.
    judge: Callable[[Any], Callable[[Any], float]] | str | None = None
    measure: str = "relative error"  # What `judge` measures; smaller is better.
    speedup: float | Mapping[str, float] = field(default_factory=dict)  # Over all peers, or each.
    most_error: float | None = None
    most_seconds: float | None = None
    most_bytes: float | str | None = None  # A number, or the peer to stay below.


@dataclass(frozen=True)
class Timed:
    """What a call returns if it measured itself, as one that runs in another program does."""

    result: Any
    seconds: float
    peak_bytes: float | None = None


def all_rows() -> dict[str, tuple[str, Row]]:
    """Each row by its name, with the name of its module."""
    found = pkgutil.iter_modules([str(Path(__file__).parent)], "benchmarks.")
    modules = (m.name for m in found if not m.name.endswith("__main__"))
    return {row.name: (module, row) for module in modules for row in _rows_of(module)}


def _rows_of(module: str) -> list[Row]:
    return getattr(importlib.import_module(module), "ROWS", [])


def relative_error(reference: Any) -> Callable[[Any], float]:
    return lambda values: float(np.abs(values - reference).max() / np.abs(reference).max())


def measure(module: str, row: Row) -> dict[str, Any]:
    """The row's figures, and the list of its targets that were missed."""
    try:
        data = row.data()
    except Missing as reason:
        return {"name": row.name, "skipped": str(reason)}
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sklearn.base", "scipy.interpolate", "benchmarks.harness"])
    entries = {}
    for name in row.contenders:
        with ProcessPoolExecutor(1, context) as pool:
            entries[name] = pool.submit(_run, module, row.name, name).result()
    timed = {name: entry for name, entry in entries.items() if "seconds" in entry}
    if isinstance(row.judge, str):
        error = relative_error(timed[row.judge]["result"]) if row.judge in timed else None
    else:
        error = row.judge(data) if row.judge and timed else None
    for entry in timed.values():
        result = entry.pop("result")
        entry["error"] = error(result) if error else None
    if OURS not in timed:
        missed = ["did not run"] if "failed" in entries[OURS] else []
        return {"name": row.name, "contenders": entries, "missed": missed}
    for name, entry in timed.items():
        if name != OURS:
            entry["speedup"] = entry["seconds"] / timed[OURS]["seconds"]
            each = row.speedup
            entry["target"] = each.get(name) if isinstance(each, Mapping) else each
    missed = _missed(row, timed)
    return {"name": row.name, "measure": row.measure, "contenders": entries, "missed": missed}


def _missed(row: Row, timed: dict[str, dict[str, Any]]) -> list[str]:
    missed = [
        f"{entry['target']:g}× {name}"
        for name, entry in timed.items()
        if entry.get("target") and entry["speedup"] < entry["target"]
    ]
    most_bytes = row.most_bytes
    if isinstance(most_bytes, str):
        most_bytes = timed.get(most_bytes, {}).get("peak_bytes")
    limits = {"error": row.most_error, "seconds": row.most_seconds, "peak_bytes": most_bytes}
    for key, limit in limits.items():
        if limit is not None and timed[OURS][key] is not None and not timed[OURS][key] <= limit:
            missed.append(f"{key.replace('_', ' ')} at most {limit:.3g}")
    return missed


def _run(module: str, row_name: str, name: str) -> dict[str, Any]:
    row = next(row for row in _rows_of(module) if row.name == row_name)
    warnings.simplefilter("ignore")
    try:
        call = row.contenders[name](row.data())
        runs = [_once(call)]
        slow = runs[0].seconds > ONCE_SECONDS and name != OURS
        if not slow and not isinstance(runs[0].result, Timed):
            runs, deadline = [], time.perf_counter() + REPEAT_SECONDS
            runs.append(_once(call))
            while time.perf_counter() < deadline:
                start = time.perf_counter()
                call()
                runs.append(Timed(None, time.perf_counter() - start))
    except ModuleNotFoundError as error:
        return {"skipped": f"{error.name} is not installed; `make benchmark` installs the peers"}
    except Missing as reason:
        return {"skipped": str(reason)}
    except Exception as error:
        return {"failed": f"{type(error).__name__}: {error}"}
    if isinstance(runs[0].result, Timed):
        runs = [runs[0].result]
    seconds = min(run.seconds for run in runs)
    return {"result": runs[0].result, "seconds": seconds, "peak_bytes": runs[0].peak_bytes}


def _once(call: Callable[[], Any]) -> Timed:
    """One call, with the growth of resident memory at its peak. Only Linux reports that."""
    before = None
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _peak_bytes()
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return Timed(result, seconds, None if before is None else _peak_bytes() - before)


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
