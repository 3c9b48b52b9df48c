from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from helpers import photo, run

import sparsestudio as ss
from sparsestudio.files.signals import SignalFile

pytestmark = pytest.mark.usefixtures("folder")
X = np.random.default_rng(0).normal(size=(9, 4)).round(4)


def table(mark=",", before=lambda n: "", end="\n"):
    return "".join(before(n) + mark.join(map(str, row)) + end for n, row in enumerate(X))


def read(text, encoding="utf-8"):
    Path("x.csv").write_bytes(text.encode(encoding))
    return SignalFile(path=Path("x.csv")).read()


TABLES = {
    "plain": (table(),),
    "Excel": ("a,b,c,d\r\n" + table(end=",\r\n") + ",,,,\r\n", "utf-8-sig"),
    "German": ("sep=;\nMessung 3\n\nµ1;µ2;µ3;µ4\n" + table(";").replace(".", ","), "cp1252"),
    "Unicode text": (table("\t").replace("-", "−"), "utf-16"),
    "NumPy": ("# made today\n" + table(" "),),
    "MATLAB": (table("   ", lambda n: "  "),),
    "pandas": (",0,1,2,3\n" + table(before="{},".format),),
    "pandas, no index": ("0,1,2,3\n" + table(),),
    "R": ('"","V1","V2","V3","V4"\n' + table(before=lambda n: f'"{n + 1}",'),),
    "spectra": ("sample,400,410,420,430\n" + table(before='"leaf, {}",'.format),),
    "classes": ("a,b,c,d,species\n" + table(end=",setosa\n"),),
    "dates": ("day,a,b,c,d\n" + table(before="2026-01-1{},".format),),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_save_them(name):
    assert np.array_equal(read(*TABLES[name]).values, X)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table() + "1,,2,3\n" + table(), "line 10 has an empty cell"),
        ("1,,2,3\n" + table(), "line 1 has an empty cell"),
        ("a,b,c,d\nn/a,1,2,3\n" + table(), "line 2 has 'n/a'"),
        (table() + "1,2\n", "line 10 has 2 cells"),
        (table() + "1,2,x,4\n", "line 10 has 'x'"),
        (table() + "1,2,NaN,4\n", "line 10 holds NaN"),
        ("1,234;5\n7;12,000\n", "decimal or mark thousands"),
        ("only words\n", "no table of numbers"),
        ("", "no table of numbers"),
    ],
)
def test_a_faulty_table_is_refused_by_its_line(text, cause):
    with pytest.raises(ss.InputError, match=cause):
        read(text)


def test_every_kind_of_file_gives_the_same_model_and_is_said_to_be_signals(capsys):
    signals = ss.planted(count=200)[0]
    np.save("x.npy", signals)
    np.savetxt("x.csv", signals, delimiter=",")
    scipy.io.savemat("x.mat", {"Y": scipy.sparse.csc_array(signals.T), "D": np.eye(3)})
    atoms = ss.train("ksvd", signals=signals, iterations=2).atoms
    for given in ("x.npy", "x.csv", "--signals x.mat --variable Y"):
        assert run(f"train ksvd {given} -o m.npz --iterations 2 --overwrite") == 0
        assert np.array_equal(ss.load_model("m.npz").atoms, atoms)
        assert "are 200 signals of length 20" in capsys.readouterr().err
    assert np.array_equal(ss.train("ksvd", "x.npy", iterations=2).atoms, atoms)
    turned = ss.train("ksvd", signals="x.npy", signals_in="columns", atoms=5, iterations=1)
    assert turned.atoms.shape == (5, 200)
    with pytest.raises(ss.InputError, match=r"x\.npy holds signals"):
        ss.train("ksvd", ".")
    np.save("picture.npy", photo()[..., 0] / 255)
    assert ss.train("aol", "picture.npy", patches=100, iterations=1).atoms.shape == (128, 8, 8)


def test_the_command_says_how_many_planted_atoms_it_found(capsys):
    planted = "--planted atoms=8 length=10 sparsity=1 count=300"
    assert run(f"train ksvd {planted} --atoms 8 --sparsity 1 -o m.npz") == 0
    assert capsys.readouterr().out == "8 of 8 atoms found.\n"
