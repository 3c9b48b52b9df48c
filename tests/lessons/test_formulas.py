import numpy as np
import pytest

from sparsestudio.engine.core.errors import InputError
from sparsestudio.files.figures.formulas import set_formula
from sparsestudio.lessons import symbols
from sparsestudio.lessons.markup import Span, formulas, paragraphs, upgraded


def test_only_stars_and_dollar_signs_are_marks():
    assert paragraphs("<img src=x> costs \\$5, *or\n$x^*$ and* $y^*$\n\nUS$") == [
        [
            Span("<img src=x> costs $5, "),
            Span("or ", is_bold=True),
            Span("x^*", is_formula=True),
            Span(" and", is_bold=True),
            Span(" "),
            Span("y^*", is_formula=True),
        ],
        [Span("US$")],
    ]


def test_a_term_is_its_own_glyphs_and_rules_wherever_it_stands():
    formula = set_formula(r"x + \term{one}{\frac{x}{2}} - x^{\term{two}{x}}")
    outlines = sorted(formula.outlines, key=lambda each: each[0].vertices[:, 0].min())
    assert [term for _, term in outlines] == ["", "", "one", "one", "one", "", "", "two"]
    points = np.concatenate([outline.vertices for outline, _ in outlines])
    assert points.max(axis=0) == pytest.approx([formula.width, formula.above], abs=0.2)
    assert points.min(axis=0) == pytest.approx([0, -formula.below], abs=0.2)


@pytest.mark.parametrize("tex", [r"\frac{1}", r"\alhpa", "x^", "{" * 200, "漢", "x" * 501])
def test_a_wrong_formula_is_refused_in_a_sentence(tex):
    with pytest.raises(InputError, match=r"^the formula \$.*\.$"):
        set_formula(tex)


@pytest.mark.parametrize(
    ("old", "tex"),
    [
        ("x_i^{p/2} < log y", r"x_{i}^{p/2} < \mathrm{log}\,y"),
        ("{a} 5% \\ #", r"\{a\}\,5\% \backslash  \#"),
        ("½ √ν Σ_i ‖Ω_{ab}‖", r"\frac{1}{2} {√}ν\,Σ_{i} ‖Ω_{\mathrm{ab}}‖"),
    ],
)
def test_the_formulas_of_version_1_become_tex(old, tex):
    assert formulas(upgraded(f"So ${old}$.")) == [tex] and set_formula(tex).width > 1


def test_symbols_are_found_however_they_are_spelt_but_not_within_others():
    known = ["h", r"\kappa", "λ", r"\ell_1", "a", "p", "atom", "Gram matrix"]
    text = r"$\term{h}{\lambda} \mathrm{graph}(κ) \alpha$ of Atoms, not anatomy, in $\ell_{1}$"
    assert symbols.used(known, text) == ["λ", r"\kappa", "atom", r"\ell_1"]


@pytest.mark.parametrize("script", ["^2", "_i", r"^\top", "_i^2"])
def test_a_term_keeps_its_colour_under_a_script(script):
    names = [name for _, name in set_formula(rf"\term{{a}}{{\omega}}{script} x + 1").outlines]
    assert names[0] == "a" and not any(names[1:])
