"""Geometry in a symbolic dimension, by index and matrix calculus."""
