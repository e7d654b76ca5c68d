"""A compiled formula over a Dask array: it travels to the workers as its source.

python examples/dask_array.py
"""

import dask.array as da
from dask.distributed import Client, LocalCluster

import symgeom as sg


def mean_divergence_from_uniform(count: int) -> float:
    """KL(Beta(a, b) ‖ Beta(1, 1)), averaged over random shapes between 0.5 and 5."""
    kl = sg.families.Beta().kl().compile()
    a, b = da.random.default_rng(0).uniform(0.5, 5, size=(2, count), chunks=(1, count // 8))
    divergences = da.map_blocks(kl, a, b, 1.0, 1.0, dtype=float)
    return float(divergences.mean().compute())


if __name__ == "__main__":
    # Dask serves status pages even without a dashboard, so they too get a free port on this machine alone.
    private = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=private)
    with cluster, Client(cluster):
        print(f"mean divergence: {mean_divergence_from_uniform(400_000):.4f}")
