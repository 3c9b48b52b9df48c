import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import PIL.Image
import pytest
from printed import clashes, texts

import sparsestudio as ss
from sparsestudio.files.figures import parts
from sparsestudio.files.figures.paper import Paper
from sparsestudio.files.figures.writing import set_figure, write_figure, write_pages
from sparsestudio.workflows.model_figures import model_figure


def any_plot(rng, kind):
    size, count = 10 ** rng.uniform(-7, 8), rng.integers(1, 30)
    values = size * (rng.choice([0, 1000]) + rng.normal(size=count))
    scale = parts.Scale(values.min(), values.max(), label="PSNR, dB")
    marks = [(rng.uniform(0, count), "Welch bound") for _ in range(4)]
    curves = {f"run {index} of many": np.abs(values) * 9**index for index in range(3)}
    return [
        parts.Curves("Iteration", "The cost, summed over all patches", curves, marks=marks),
        parts.Curves("Weight", "Cost", curves, np.abs(values), log=True, log_across=True),
        parts.Stems("Atom", "Coefficient", values, values < 0),
        parts.Points("Coherence", "Condition number", values, values, values, scale),
        parts.Matrix("κ", "μ", np.tile(values, (9, 1)), scale, columns=["100000"] * count),
        parts.Gram(np.eye(count)),
        parts.Picture(np.zeros((30, 40), np.uint8), scale=scale, ruler=(10, "5 µm")),
        parts.Atoms(rng.normal(size=(count, 20))),
    ][kind]


@pytest.mark.parametrize("kind", range(8))
def test_no_text_overlaps_another_or_leaves_the_sheet(kind):
    rng = np.random.default_rng(kind)
    for width, height in ((55, None), (180, 40)):
        part = parts.Titled("A title of some length", any_plot(rng, kind), "coherence 0.66")
        assert not clashes(set_figure(part, Paper(width=width, height=height)))


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("size", [3e-9, 0.6, 7e7])
def test_the_numbers_on_an_axis_are_the_values_there(size, log):
    chart = parts.Curves("x", "y", {"": [size, 30 * size]}, log=log)
    (axes,) = set_figure(chart, Paper(width=85)).axes
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
    labels = (re.sub("(^|×)10(?=[⁻¹²³⁴⁵⁶⁷⁸⁹])", "e", t.get_text()) for t in axes.get_yticklabels())
    numbers = [float(re.sub("^e", "1e", text).translate(plain)) for text in labels]
    assert len(numbers) > 1 and numbers == pytest.approx(axes.get_yticks(), rel=1e-9, abs=0)


def test_a_models_figure_is_white_and_of_the_size_asked_for_with_real_text(folder):
    model = ss.load_model("odct")
    with matplotlib.rc_context({"savefig.facecolor": "black", "savefig.bbox": "tight"}):
        for name in ("a.pdf", "a.svg", "a.png"):
            model.save_figure(name, "singular_values", width=50.8, height=38.1)
    pdf = Path("a.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 144 108 ]" in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert "Singular values" in [*ElementTree.parse("a.svg").getroot().itertext()]
    with PIL.Image.open("a.png") as png:
        assert png.size == (1200, 900) and np.median(png) == 255
    with pytest.raises(ss.InputError, match="exists already"):
        model.save_figure("a.pdf", "singular_values")


def test_a_models_figure_holds_its_own_numbers():
    model = ss.load_model("goal").learned.with_costs(np.array([np.nan, 9.0, 4.0]))
    figure = set_figure(model_figure(model, [], 0, 170), Paper())
    *_, values, costs = (axes.lines for axes in figure.axes)
    truth = np.linalg.svd(model.atoms.reshape(128, -1), compute_uv=False)[:63]
    assert values[0].get_ydata() == pytest.approx(truth, abs=1e-4)
    assert costs[0].get_xydata().tolist() == [[1, 9], [2, 4]]
    assert not clashes(figure)


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        (["a.eps"], {}, "does not end in"),
        (["a.pdf", "grams"], {}, "no plot called"),
        (["a.pdf", "costs"], {}, "no history"),
        (["a.pdf"], {"stage": 1}, "stage must be"),
        (["a.pdf"], {"width": 0}, "width must be"),
        (["a.pdf"], {"height": 15}, "no room"),
    ],
)
def test_a_figure_that_cannot_be_made_is_refused(folder, arguments, keywords, cause):
    with pytest.raises(ss.InputError, match=cause):
        ss.load_model("odct").save_figure(*arguments, **keywords)
    assert not Path(arguments[0]).exists()


def test_narrow_columns_keep_their_notes_apart():
    note = "31.53 dB\nMSSIM 0.905 · 752 ms"
    row = parts.Row([parts.Titled("GOAL", parts.Gram(np.eye(9)), note)] * 6)
    figure = set_figure(row, Paper())
    assert not clashes(figure) and "752 ms" in dict(texts(figure))


def test_a_name_stays_text(folder):
    name = r"<b>$\nothing$ 图"
    write_figure(parts.Titled(name, parts.Text("_x")), Path("a.svg"), Paper())
    assert name in [*ElementTree.parse("a.svg").getroot().itertext()]


def test_text_and_figures_flow_onto_pages(folder):
    words = parts.Text(r"The cost $\sum_i \frac{1}{2} x_i^2$ falls. " * 9, has_formulas=True)
    assert not clashes(figure := set_figure(words, Paper(width=85))) and len(texts(figure)) > 2
    square = parts.Picture(np.zeros((4, 4), np.uint8))
    write_pages([parts.Text("A lesson", "title"), words, square, square], Path("a.pdf"))
    assert b"/Count 2" in Path("a.pdf").read_bytes()
