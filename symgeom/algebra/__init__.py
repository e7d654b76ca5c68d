"""Domains, text to SymPy, exact rational functions in atoms, and tidy forms."""
