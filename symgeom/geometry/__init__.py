"""Manifolds with a metric and a pair of dual connections."""
