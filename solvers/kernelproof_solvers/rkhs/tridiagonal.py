"""LAPACK's reduction of a symmetric matrix to tridiagonal form, in steps that Ctrl-C can stop.

One call of `dsytrd` or `eigh` takes minutes on a large matrix. This runs the same loop from Python.
SciPy offers the routines inside that loop only by their addresses.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import DTypeLike

from ..validation import Floats

BLOCK = 32
COLUMNS = 512


class Tridiagonal:
    """Q·T·Qᵀ, from the lower triangle of a matrix in Fortran order, which it overwrites.

    T has `middle` on its diagonal and `side` beside it. Q leaves the first coordinate alone.
    """

    def __init__(self, matrix: Floats) -> None:
        n = len(matrix)
        self.matrix, self.side, self.tau = matrix, np.zeros(n - 1), np.zeros(n - 1)
        work = np.empty((n, BLOCK), order="F")
        for i in range(0, n - 1, BLOCK):
            k, rest = min(BLOCK, n - i), matrix[i:, i:]
            _call("lapack", "dlatrd", b"L", n - i, k, rest, n, self.side[i:], self.tau[i:], work, n)
            update = -1.0, rest[k:], n, work[k:], n, 1.0, rest[k:, k:], n
            _call("blas", "dsyr2k", b"L", b"N", n - i - k, k, *update)
        self.middle = matrix.diagonal().copy()

    def rotate(self, vectors: Floats) -> None:
        """Multiply columns in Fortran order, which lack the first coordinate, by Q in place."""
        n, work = len(vectors), np.empty(2 * BLOCK * (COLUMNS + 128))
        reflectors = n, self.matrix[1:], n + 1, self.tau
        for start in range(0, vectors.shape[1], COLUMNS):
            part = vectors[:, start : start + COLUMNS]
            _call(
                "lapack",
                "dormqr",
                b"L",
                b"N",
                *part.shape,
                *reflectors,
                part,
                n,
                work,
                len(work),
                0,
            )


def _call(library: str, name: str, *arguments: bytes | int | float | Floats) -> None:
    """Fortran takes everything by its address, and an array by that of its first item."""
    types: dict[type, DTypeLike] = {bytes: "S1", int: np.intc, float: np.float64}
    arrays = [np.asarray(argument, types.get(type(argument))) for argument in arguments]
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))(address)
    function(*(array.ctypes.data for array in arrays))
