"""Claims by id: those of the two lectures, and those in a user's own file."""

import runpy
import sys
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

from kernelproof.core.claims import Claim
from kernelproof.errors import InputError
from kernelproof.theory import (
    bases,
    kernels,
    kkt,
    logistic,
    losses,
    margins,
    mercer,
    natural,
    rkhs,
    smoothing,
    sobolev,
    spectrum,
    svr,
)
from kernelproof.theory.page import GROUPS, Entry, cite

__all__ = ["GROUPS", "REMARKS", "Entry", "cite", "claim", "entries", "load"]

_MODULES = (
    bases, natural, smoothing, spectrum, logistic, kernels, rkhs, mercer, sobolev, margins, kkt,
    svr, losses,
)  # fmt: skip

REMARKS = (
    f"Taken on trust: Mercer's theorem in general ({cite('A786')}), which also needs the kernel to "
    "be square-integrable. Its series are handled here as sums of any finite length.",
    f"Taken on trust: that the eigenfunctions span no more than the closure of the kernel sections "
    f"({cite('A900')}).",
    f"Taken on trust: that a nonnegative definite kernel has a Hilbert space ({cite('B522')}), and "
    f"that bounded evaluations have representers ({cite('B549')}).",
    "Taken on trust: that a minimiser of a convex problem with affine constraints has multipliers "
    f"that meet the Kuhn-Tucker conditions ({cite('B629')}). The converse follows from kkt.dual.",
    f"Left aside as slips of notation: a third knot among two ({cite('A137')}), 1 for the identity "
    f"({cite('A468')}), the Gaussian's covariance ({cite('A734')}), a lost minus sign "
    f"({cite('B58')}) and the space in which the sequences lie ({cite('B534')}).",
    "The lectures were converted from slides, and some errata may come from the conversion.",
)


@cache
def entries() -> dict[str, Entry]:
    """Every claim of the lectures, in their order, with nothing derived yet."""
    return {entry.id: entry for module in _MODULES for entry in module.page.entries}


@cache
def claim(name: str) -> Claim:
    if name not in entries():
        raise InputError(f"no claim has the id {name!r}")
    return entries()[name].build()


def load(path: Path) -> list[Claim]:
    """Run a Python file, and take each claim that it keeps in a variable or a collection."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # as when Python runs it, the file may import its neighbours
    try:
        variables = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    claims = list({id(found): found for v in variables.values() for found in _claims(v)}.values())
    if not claims:
        raise InputError(f'{path} has no claims: assign one, as in `mine = Claim("id", statement)`')
    for name, times in Counter(found.id for found in claims).items():
        if times > 1:
            raise InputError(f"{path} has {times} claims with the id {name!r}")
    return claims


def _claims(value: object, depth: int = 3) -> list[Claim]:
    """The depth ends the search in a collection that contains itself."""
    if isinstance(value, list | tuple | dict) and depth:
        members = value.values() if isinstance(value, dict) else value
        return [found for member in members for found in _claims(member, depth - 1)]
    return [value] if isinstance(value, Claim) else []
