"""`prove`: the theory's claims, our solvers checked against them, and the worked examples."""
