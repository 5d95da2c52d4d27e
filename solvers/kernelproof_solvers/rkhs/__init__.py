"""Penalised fits in a reproducing kernel Hilbert space."""
