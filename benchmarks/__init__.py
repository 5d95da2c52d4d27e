"""Our solvers and their peers, timed side by side. Run `python -m benchmarks [PATTERN...]`."""
