"""A contender written in R. R times itself, so its start-up and the files are not counted."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .harness import ONCE_SECONDS, REPEAT_SECONDS, Missing, Timed

SCRIPT = """
if (!requireNamespace("{package}", quietly = TRUE)) quit(status = 3)
suppressMessages(library({package}))
x <- readBin("x", "double", {n}); y <- readBin("y", "double", {n})
work <- function() {{ {code} }}
before <- sum(gc(reset = TRUE)[, 2]); times <- c()
repeat {{
  start <- Sys.time(); result <- work()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  if (length(times) == 1) peak <- sum(gc()[, 6]) - before
  if (times[1] > {once} || sum(times[-1]) > {repeat}) break
}}
writeBin(c(min(times), peak * 2^20, as.numeric(result)), "out")
"""


def in_r(package: str, code: str, x: np.ndarray, y: np.ndarray) -> Callable[[], Timed]:
    """`code` sees the vectors x and y, and ends with a numeric vector."""
    if not shutil.which("Rscript"):
        raise Missing("R is not installed; on Debian, apt install r-base-core r-cran-mgcv")
    script = SCRIPT.format(
        package=package, code=code, n=len(x), once=ONCE_SECONDS, repeat=REPEAT_SECONDS
    )

    def call() -> Timed:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            x.astype(float).tofile(folder / "x")
            y.astype(float).tofile(folder / "y")
            (folder / "run.R").write_text(script)
            done = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True)
            if done.returncode == 3:
                raise Missing(f"R's {package} is not installed; install.packages('{package}')")
            if done.returncode:
                raise RuntimeError(done.stderr)
            out = np.fromfile(folder / "out")
        return Timed(out[2:], float(out[0]), float(out[1]))

    return call
