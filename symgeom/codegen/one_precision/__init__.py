"""What the targets share that cannot turn to a higher precision: JAX, PyTorch and C."""
