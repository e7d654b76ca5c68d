"""A linear programme, solved by the gradient flow of a barrier (Amari and Nagaoka, section 8.1) and by SciPy."""

import numpy as np
from scipy.optimize import linprog

import symgeom as sg

# Minimise c·θ where Aθ ≥ b: here, maximise 3x + 5y with x, y ≥ 0, x ≤ 4, y ≤ 6 and 3x + 2y ≤ 18.
A = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [-3, -2]])
b = np.array([0, 0, -4, -6, -18])
c = np.array([-3, -5])

barrier = sg.Barrier(A, b, coordinates="x y")
print(barrier.potential())

# The flow is a straight line in the dual coordinates, so each time takes one inversion of the gradient.
times = np.array([0, 0.1, 1, 10, 1e3, 1e6])
path = barrier.flow(c, start=[1, 1]).compile()(times)
for time, (x, y) in zip(times, path, strict=True):
    print(f"t = {time:<6g} x = {x:.6f}  y = {y:.6f}")

optimum = barrier.minimize(c)
reference = linprog(c, -A, -b, bounds=(None, None))
print(f"the flow ends at {optimum.point} with the value {optimum.value:.9f}, within {optimum.gap:.0e} of the least")
print(f"SciPy finds {reference.x} with the value {reference.fun:.9f}")
