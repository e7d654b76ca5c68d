"""Integrals and sums in closed form: one file per route, and the numeric check."""
