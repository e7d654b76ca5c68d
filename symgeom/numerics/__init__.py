"""Plain NumPy routines. Generated modules embed this same source."""
