"""Statistical models: manifolds whose geometry comes from a density."""
