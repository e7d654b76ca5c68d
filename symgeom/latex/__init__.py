"""Quantities as LaTeX."""
