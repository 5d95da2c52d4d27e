"""Support vector machines. Every estimator poses the problem of `dual` and hands it to `solver`."""
