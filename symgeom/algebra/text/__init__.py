"""Formulas, conditions and domains as people type them. Text is parsed and never executed."""
