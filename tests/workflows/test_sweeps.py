from pathlib import Path

import numpy as np
import pytest
from helpers import photo, save

from sparsestudio.cli import main
from sparsestudio.workflows import sweeps

pytestmark = pytest.mark.usefixtures("folder")


def test_a_sweep_resumes_and_shows_what_kappa_and_mu_do(capsys):
    sources = [save(photo(200, 200), "a.png"), save(photo(90, 90), "b.png")]
    run = sweeps.sweep(
        sources, sweeps.SweepSettings(size=2, patches=2000, iterations=60), Path("grid")
    )
    (first,) = next(snapshot.points for snapshot in run if snapshot.points)
    run.close()
    stamp = first.path.stat().st_mtime_ns
    assert (
        main(
            [
                "sweep",
                "a.png",
                "b.png",
                "-o",
                "grid",
                "--size",
                "2",
                "--patches",
                "2000",
                "--iterations",
                "60",
            ]
        )
        == 0
    )
    assert first.path.stat().st_mtime_ns == stamp and len(capsys.readouterr().out.splitlines()) == 5
    table = np.loadtxt(
        next(Path("grid").glob("*.csv")), delimiter=",", skiprows=1, usecols=range(5)
    )
    assert table[2, 2] < table[0, 2] and table[1, 3] < table[0, 3]
