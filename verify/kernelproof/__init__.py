"""Verify the mathematics of splines, kernels and SVMs, and the programs that compute them.

Each name is imported on first use, so that the command line and the pytest plugin start at once.
Claims are written with `kernelproof.core.build`, and `kernelproof.audit.run` audits solvers.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kernelproof.audit.certification import certify as certify
    from kernelproof.core.claims import Claim as Claim
    from kernelproof.crosscheck.replay import replay as replay
    from kernelproof.crosscheck.run import prove as prove
    from kernelproof.errors import InputError as InputError
    from kernelproof.notes.checking import check as check
    from kernelproof.notes.checking import check_text as check_text
    from kernelproof.report import render as render
    from kernelproof.report import save as save
    from kernelproof.results import Report as Report
    from kernelproof.results import Result as Result
    from kernelproof.results import Status as Status

_MODULES = {
    "Claim": "core.claims",
    "InputError": "errors",
    "Report": "results",
    "Result": "results",
    "Status": "results",
    "certify": "audit.certification",
    "check": "notes.checking",
    "check_text": "notes.checking",
    "prove": "crosscheck.run",
    "render": "report",
    "replay": "crosscheck.replay",
    "save": "report",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name == "audit":
        return import_module(f"{__name__}.audit")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "audit"]
