"""One model, atom by atom. Every view answers the pointer, and the others follow."""

from typing import cast

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from ...engine.core.image import Plane
from ...engine.evaluation import exploring
from ...engine.models import diagnostics
from ...workflows.display import Display
from .. import jobs
from ..session import Session
from ..widgets.basics import Segments, button, expanding, label, row
from ..widgets.canvas import Canvas
from ..widgets.cards import board, card
from ..widgets.gram import GramMatrix, signed_image
from ..widgets.layers import Layer
from ..widgets.mosaics import AtomGrid
from ..widgets.plots import Chart
from ..widgets.sliders import short
from ..widgets.viewport import Scene
from .matches import CHOSEN, Matches
from .subject import Scored, Subject

VIEWS = {
    "response": ("Response", "", "The chosen atom's response at every pixel"),
    "restored": ("Restored", "", "A degraded copy, restored with the atoms that are on"),
}
HINT = "Click to choose; right-click or Space switches an atom off."
Responses = tuple[np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray, float] | None]
Outcome = tuple[frozenset[int], Scored, exploring.Matching | None]


def _restore(question: tuple[Subject, frozenset[int]]) -> Outcome:
    subject, off = question
    return off, *subject.restored_without(off)


def _respond(question: tuple[Subject, int]) -> Responses:
    subject, index = question
    responses = exploring.response(subject.grey[index], subject.picture)
    deviation = max(responses.std(), exploring.FAINT)
    return responses / (3 * deviation), exploring.against_gaussian(responses)


class Inspector(QFrame):
    """The page that shows one model's atoms, and what the chosen atom does."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.subject: Subject | None = None
        self.selected, self.place = 0, (0, 0)
        self.off: set[int] = set()  # as the atoms are stored
        self.responses: np.ndarray | None = None
        self.outcome: Scored | None = None
        self.whole_psnr = 0.0
        self.grid, self.gram, self.canvas = AtomGrid(), GramMatrix(), Canvas()
        self.enlarged, self.spectrum, self.partners = AtomGrid(), AtomGrid(), AtomGrid()
        self.histogram = Chart("Response, in deviations", "Density", log=True)
        self.values, self.coherences = Chart("Index", "Value"), Chart("|cosine|", "Pairs", log=True)
        self.code = Chart("Atom", "Coefficient")
        self.figures = {
            name: label(role="figure")
            for name in ("atom", "kurtosis", "gram", "condition", "mean", "code", "score")
        }
        self.matches = Matches()
        self.cosines = label(role="muted")
        self.views = Segments(VIEWS)
        self.all_on = button("Switch all on", lambda: self.switch(set()))
        self.hint = label(HINT, "instruction", wrap=True)
        figures = self.figures
        for each, tip in (
            (self.enlarged, "The atom"),
            (self.spectrum, "Its spectrum"),
            (self.partners, "Its most coherent partners"),
        ):
            each.setToolTip(tip)
            each.setMinimumSize(40, 40)
        figures["mean"].setToolTip("The expected coherence: the mean squared cosine of two atoms")
        self.canvas.border = 0
        self.grid.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        close_ups = expanding(row(self.enlarged, self.spectrum, self.partners))
        atoms = card("Atoms", None, self.grid, row(self.hint, self.all_on))
        atom = card("Atom", figures["atom"], close_ups, self.cosines)
        responses = card("Responses", figures["kurtosis"], self.histogram)
        pictures = expanding(row(self.canvas, self.matches.close_up))
        picture = card("Picture", row(self.views, figures["score"]), pictures, self.matches)
        charts = [
            card("Gram matrix", figures["gram"], self.gram),
            card("Singular values", figures["condition"], self.values),
            card("Coherences", figures["mean"], self.coherences),
            card("Patch", figures["code"], self.code),
        ]
        cards = [[atoms, atom, picture, picture], [atoms, responses, picture, picture], charts]
        board(self, cards, rows=(4, 5, 5), columns=(6, 5, 4, 4))
        self.curve = Chart("Index", "Value")
        self.waves = Chart("Cycles for each value", "Magnitude")
        self.costs = Chart("Iteration", "Cost", log=True)
        # For each card that needs a picture, the one that takes its place if the atoms are signals.
        self.stand_ins = {
            picture: card("The atom and its closest partner", None, self.curve),
            responses: card("Spectrum", None, self.waves),
            charts[-1]: card("Cost", None, self.costs),
        }
        grid = cast(QGridLayout, self.layout())
        for usual, other in self.stand_ins.items():
            grid.addWidget(other, *cast(tuple, grid.getItemPosition(grid.indexOf(usual))))
            other.hide()
        self.responder = jobs.follower(_respond, self._show_responses, session.fail)
        self.restorer = jobs.follower(_restore, self._show_outcome, session.fail)
        self.coder = jobs.follower(
            lambda asked: asked[0].coefficients(*asked[1]), self._show_code, session.fail
        )
        self.grid.chosen.connect(self.select)
        self.grid.toggled.connect(
            lambda index: self.subject and self.switch(self.off ^ {int(self.subject.order[index])})
        )
        self.partners.chosen.connect(
            lambda place: self.subject and self.select(self.subject.partners(self.selected)[place])
        )
        self.gram.hovered.connect(self._light_pair)
        self.gram.chosen.connect(self.select)
        self.canvas.clicked.connect(self.choose_patch)
        self.matches.pointed.connect(self._light_match)
        self.views.chosen.connect(self._show_picture)

    def show_subject(self, subject: Subject) -> None:
        """Shows a model. If only the order changed, the same atom stays chosen."""
        earlier, self.subject = self.subject, subject
        is_resorted = earlier and (earlier.model, earlier.view) == (subject.model, subject.view)
        stored = int(earlier.order[self.selected]) if earlier and is_resorted else 0
        self.responses = self.outcome = self.matches.matching = None
        self.grid.marks = {}
        self.grid.show_atoms(subject.atoms)
        self.gram.show_cosines(subject.cosines)
        for chart in (self.values, self.coherences, self.code):
            chart.clear()
        self.values.show_curves({"value": subject.singular_values}, floor=0)
        self.coherences.show_curves({"pairs": subject.coherences}, (np.arange(40) + 0.5) / 40)
        self.coherences.mark(subject.welch_bound, f"Welch bound {subject.welch_bound:.2f}")
        self.figures["mean"].setText(f"μ² {subject.expected_coherence:.4f}")
        condition = diagnostics.spread(subject.singular_values)
        self.figures["condition"].setText(f"condition {short(condition, 3)}")
        self._lay_out_for(subject)
        self.select(int(np.flatnonzero(subject.order == stored)[0]) if is_resorted else 0)
        self.switch(self.off if is_resorted else set())
        self.choose_patch(QPointF(*subject.picture.shape[::-1]) * 0.38)

    def _lay_out_for(self, subject: Subject) -> None:
        are_signals, costs = subject.are_signals, subject.model.costs
        for usual, other in self.stand_ins.items():
            usual.setVisible(not are_signals)
            other.setVisible(are_signals)
        self.spectrum.setVisible(not are_signals)
        self.hint.setText("Click to choose." if are_signals else HINT)
        self.costs.clear()
        if are_signals and len(costs):
            self.costs.show_curves({"cost": costs}, np.arange(len(costs)))
        elif are_signals:
            self.costs.say("This model has no history of its cost.")

    def _show_signal(self, subject: Subject, index: int, spectrum: np.ndarray) -> None:
        curves = {"this atom": subject.atoms[index]}
        for other in subject.partners(index, 1):  # turned over if it is the atom's negative
            curves["partner"] = np.copysign(1, subject.cosines[index, other]) * subject.atoms[other]
        self.curve.show_curves(curves)
        self.waves.show_curves({"": spectrum}, np.linspace(0, 0.5, len(spectrum)), floor=0)

    def select(self, index: int) -> None:
        """Chooses an atom by its place in the grid."""
        if subject := self.subject:
            self.selected = self.grid.current = index
            partners = subject.partners(index)
            self.enlarged.show_atoms(subject.atoms[[index]])
            spectrum = exploring.spectra(subject.atoms[[index]])
            self.spectrum.show_atoms(2 * spectrum / max(spectrum.max(), 1e-9) - 1)
            self.partners.show_atoms(subject.atoms[partners])
            frequency, angle = subject.frequencies[index], subject.orientations[index]
            look = f"{frequency:.2f} cycles/px · {angle:.0f}°" if frequency else "constant"
            if subject.are_signals:
                look = f"mean frequency {frequency:.2f}"
                self._show_signal(subject, index, spectrum[0])
            else:
                self.responder.send((subject, index))
            self.figures["atom"].setText(f"{subject.order[index] + 1} · {look}")
            cosines = ", ".join(f"{subject.cosines[index, other]:z.2f}" for other in partners)
            self.cosines.setText(f"Partners' cosines: {cosines}")
            self._light_pair(None)

    def _light_pair(self, pair: tuple[int, int] | None) -> None:
        if subject := self.subject:
            self.grid.marks = dict.fromkeys(subject.partners(self.selected), 1) | {self.selected: 0}
            self.grid.marks |= dict.fromkeys(pair or (), 2)
            self.grid.update()
            self.figures["gram"].setText(
                f"{subject.order[pair[0]] + 1} and {subject.order[pair[1]] + 1}: {subject.cosines[pair]:z.2f}"
                if pair
                else f"coherence {subject.coherence:.2f}"
            )

    def switch(self, off: set[int]) -> None:
        """Restores the picture without these atoms, counted as they are stored."""
        if subject := self.subject:
            self.off = off if subject.can_switch_off else set()
            self.grid.crossed = set(np.flatnonzero(np.isin(subject.order, [*self.off])).tolist())
            self.grid.update()
            self.all_on.setVisible(bool(self.off))
            if self.off:
                self.views.set_current("restored")
            if not subject.are_signals:
                self.restorer.send((subject, frozenset(self.off)))

    def choose_patch(self, place: QPointF) -> None:
        """Shows the coefficients of the patch at a place in the picture, and any matches."""
        if (subject := self.subject) and not subject.are_signals:
            last = np.subtract(subject.picture.shape, 1)
            self.place = tuple(np.clip([int(place.y()), int(place.x())], 0, last).tolist())
            self.place = self.matches.show_group(self.place)
            self.coder.send((subject, self.place))
            self._show_picture()

    def _light_match(self) -> None:
        if self.canvas.scene and self.matches.matching:
            self.canvas.scene.boxes = self.matches.boxes()
            self.canvas.update()

    def _show_code(self, answer: tuple[np.ndarray, np.ndarray]) -> None:
        coefficients, is_zero = answer
        self.code.show_stems(coefficients, is_zero)
        self.figures["code"].setText(f"{is_zero.sum()} of {len(is_zero)} zero")

    def _show_responses(self, answer: Responses) -> None:
        self.responses, compared = answer
        if compared:
            places, density, gaussian, kurtosis = compared
            self.histogram.show_curves({"this atom": density, "Gaussian": gaussian}, places)
            self.figures["kurtosis"].setText(f"excess kurtosis {kurtosis:z.1f}")
        else:
            self.histogram.say(
                "No response: the atom or the picture is flat,\nand each patch loses its mean."
            )
            self.figures["kurtosis"].clear()
        self._show_picture()

    def _show_outcome(self, answer: Outcome) -> None:
        off, self.outcome, self.matches.matching = answer
        if not off:
            self.whole_psnr = self.outcome.psnr
        change = f" ({self.outcome.psnr - self.whole_psnr:+.2f})" if off else ""
        self.figures["score"].setText(f"{self.outcome.psnr:.2f} dB{change}")
        self.choose_patch(QPointF(*self.place[::-1]))

    def _show_picture(self) -> None:
        subject, responses, outcome = self.subject, self.responses, self.outcome
        if not subject or subject.are_signals:
            return
        scene = Scene(Layer.of(Plane(subject.picture[..., None]), Display(0, 1)))
        scene.titles = {"before": "Picture", "after": "Response"}
        if self.views.current == "restored" and outcome:
            before, after = (
                Layer.of(image.planes[0], outcome.display)
                for image in (outcome.trial.damaged, outcome.result)
            )
            scene = Scene(before, after, titles={"before": "Degraded", "after": "Restored"})
        elif responses is not None and responses.shape == subject.picture.shape:
            scene.after = Layer(
                responses.shape, lambda window: signed_image(responses[window]), responses
            )
        (row_, column), (height, width) = self.place, subject.grey.shape[1:]
        if scene.before.shape == subject.picture.shape:
            own = (column - width // 2, row_ - height // 2, width, height)
            scene.boxes = self.matches.boxes() or [(own, CHOSEN, 2)]
        self.canvas.set_scene(scene)
