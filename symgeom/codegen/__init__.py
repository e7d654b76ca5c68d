"""Quantities as standalone modules."""
