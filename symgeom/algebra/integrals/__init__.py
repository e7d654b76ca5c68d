"""What serves unevaluated integrals and sums: their derivatives, and the programs that quadrature runs."""
