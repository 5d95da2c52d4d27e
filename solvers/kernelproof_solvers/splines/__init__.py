"""Spline bases, and cubic smoothing splines in O(n)."""
