"""The example scripts run, and what they compute is right."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

EXAMPLES = Path(__file__).parent.parent / "examples"
# Python runs this in the script and in each of its workers, before any socket is opened.
LOOPBACK_ONLY = """
import os, sys

def refuse(event, arguments):
    address = arguments[1] if event in ("socket.bind", "socket.connect") else None
    if isinstance(address, tuple) and address[0] != "127.0.0.1":
        os.write(2, f"beyond the loopback: {event} {address}".encode())
        os._exit(1)

sys.addaudithook(refuse)
"""


def test_a_compiled_function_runs_on_a_dask_cluster(tmp_path):
    pytest.importorskip("distributed", reason="needs the examples extra")
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
    command = [sys.executable, EXAMPLES / "dask_array.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "beyond the loopback" not in done.stderr
    nodes, weights = np.polynomial.legendre.leggauss(12)
    shapes = 2.75 + 2.25 * nodes
    expected = -weights @ scipy.stats.beta(shapes[:, None], shapes).entropy() @ weights / 4
    assert float(done.stdout.split()[-1]) == pytest.approx(expected, abs=3e-3)


def test_ngboost_trains_a_derived_distribution():
    pytest.importorskip("ngboost", reason="needs the examples extra")
    example = runpy.run_path(str(EXAMPLES / "ngboost_distribution.py"))
    X = np.random.default_rng(1).uniform(-1, 1, (500, 2))
    mean, shape = example["true_parameters"](X)

    y, u, v = np.linspace(0.2, 3, len(X)), np.log(mean), np.log(shape)

    def log_density(u, v):
        return scipy.stats.invgauss(np.exp(u - v), scale=np.exp(v)).logpdf(y)

    slopes = [log_density(u + 1e-6, v) - log_density(u - 1e-6, v), log_density(u, v + 1e-6) - log_density(u, v - 1e-6)]
    np.testing.assert_allclose(example["log_density"](u=u, v=v, y=y), log_density(u, v), rtol=1e-9)
    np.testing.assert_allclose(example["score"](u=u, v=v, y=y), np.transpose(slopes) / 2e-6, rtol=1e-6, atol=1e-6)

    predicted = example["train"]().pred_dist(X).params
    assert np.median(abs(predicted["mean"] / mean - 1)) < 0.1  # a constant prediction is off by 0.45
    assert np.median(abs(predicted["shape"] / shape - 1)) < 0.3
