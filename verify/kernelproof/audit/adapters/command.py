"""A program in any language: one JSON object in on standard input, and one out."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
from typing import Any

from kernelproof.audit.problems import Floats, Problem
from kernelproof.audit.solvers import Deferred, Fit, MalformedAnswer, Solution


def load(words: list[str]) -> Fit:
    if not shutil.which(words[0]):
        raise FileNotFoundError(f"{words[0]} is not a program that can be run")
    return lambda problem: Deferred(functools.partial(_run, words, problem))


def _run(words: list[str], problem: Problem, points: Floats) -> Solution:
    request = json.dumps(problem.to_dict(every_parameter=True) | {"x_new": points.tolist()})
    done = subprocess.run(
        words, input=request + "\n", capture_output=True, encoding="utf-8", errors="replace"
    )
    # Death by a signal, which a shell reports from 128 on, is a crash: the worker ends alike.
    if done.returncode < 0 or 128 < done.returncode < 160:
        os.kill(os.getpid(), abs(done.returncode) % 128)
        os._exit(1)
    reply = _reply(done.stdout)
    if reply.get("error"):
        raise ValueError(reply["error"])
    if done.returncode:
        said = done.stderr.strip()
        raise ValueError(f"exit status {done.returncode}: {'…' * (len(said) > 200)}{said[-200:]}")
    if "fitted_new" not in reply:
        raise MalformedAnswer(
            f'no JSON object with "fitted_new" in the output {done.stdout[:80]!r}'
        )
    extras = map(reply.get, ("dual_coef", "intercept", "lam"))
    return Solution(lambda _: reply["fitted_new"], *extras)


def _reply(output: str) -> dict[str, Any]:
    """The last JSON object that holds values, or else an error. Other output is ignored."""
    found: dict[str, Any] = {}
    end = 0
    for match in re.finditer(r'\{\s*"', output):
        if match.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                candidate, end = json.JSONDecoder().raw_decode(output, match.start())
                if "fitted_new" in candidate or (
                    "error" in candidate and "fitted_new" not in found
                ):
                    found = candidate
    return found
