"""Check the derivations in notes.

`files` reads documents into formulas and prose. `sentences` and `prose` find what the words say,
`roles` tells definitions and assumptions from claims, `readings` turns a claim into typed terms,
and `verdicts` weighs what the engine makes of it.
"""

from kernelproof.notes.checking import check, check_text

__all__ = ["check", "check_text"]
