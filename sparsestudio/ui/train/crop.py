"""A degraded crop, restored by the model as it is now; for pairs, also the patches that were chosen.

A model of signals is tried on a signal instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from ...engine.core.image import Image
from ...engine.core.signals import Signals
from ...engine.evaluation.planted import found_among
from ...engine.evaluation.scores import psnr
from ...engine.evaluation.signal_trials import SignalTrial
from ...engine.evaluation.trials import usual_trial
from ...engine.measuring.noise_meter import measure_noise
from ...engine.models.methods import METHODS
from ...engine.models.model import Learned, SparsityTuning
from ...engine.restoration import Restoration
from ...engine.tasks.task import Trial
from ...files import samples
from ...files.finding import find_pictures
from ...files.pairs import find_groups, read_group
from ...files.pictures.ranges import natural_range
from ...workflows.display import Display
from ...workflows.sources import Source, are_signals, pictures_in, read_signals
from .. import jobs
from ..widgets.basics import Segments, label, row
from ..widgets.canvas import Canvas
from ..widgets.cards import card
from ..widgets.layers import Layer, mask_layer
from ..widgets.plots import Chart
from ..widgets.sliders import Form, Slider
from ..widgets.viewport import Scene

SIZE = (72, 176)
NOISY = 0.015  # as a share of the range


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The user's own images or signals, or none for the samples."""

    sources: Sequence[Source]
    is_paired: bool


@dataclass(frozen=True)
class Tested:
    """What the test crop shows for one snapshot of a run."""

    subject: TrainingSet
    shown: Scene | Mapping[str, np.ndarray]  # a picture, or curves by name
    score: str
    lam: float | None = None
    pairs: int = 0
    is_noisy: bool = False  # the user's image itself
    signals: Signals | None = None


@lru_cache(2)
def _images(subject: TrainingSet, number: int) -> tuple[list[Image], int]:
    """One pair and how many there are; or else the last image, or a sample that is not trained on."""
    pictures = pictures_in(subject.sources)
    if subject.is_paired:
        groups = find_groups(pictures or samples.training(paired=True))
        return read_group(groups[min(number, len(groups) - 1)]), len(groups)
    last = pictures[-1] if pictures else samples.TEST_CROP
    return read_group([[*find_pictures([last])][-1] if isinstance(last, Path) else last]), 0


@lru_cache(2)
def _trial(subject: TrainingSet, kind: str) -> Trial:
    group = _images(subject, 0)[0]
    return usual_trial(group, kind, natural_range(group[-1]), SIZE)


@lru_cache(1)
def _signals(subject: TrainingSet, method: str) -> Signals:
    return read_signals(METHODS[method], subject.sources)


def _test(question: tuple[Learned, TrainingSet, float | None, int | None]) -> Tested:
    learned, subject, lam, pair = question
    signals = (
        _signals(subject, learned.model.record["method"]) if are_signals(subject.sources) else None
    )
    if signals and signals.values.ndim == 2:
        trial = SignalTrial.of(learned.model, signals)
        score = f"{trial.gain:+.1f} dB"
        if signals.truth is not None:
            score = found_among(learned.model.atoms, signals.truth)
        return Tested(subject, trial.curves, score, signals=signals)
    if pair is not None and learned.places is not None:
        (picture, *_, depth), pairs = _images(subject, pair)
        chosen, size = np.zeros(depth.shape, bool), learned.model.atoms.shape[1]
        for top, left in learned.places[learned.places[:, 0] == pair, 1:]:
            chosen[top : top + size, left : left + size] = True
        layer = Layer.of(picture.planes[0], Display(*natural_range(picture)))
        scene = Scene(layer, mask=mask_layer(chosen, (60, 255, 150)))
        return Tested(
            subject, scene, f"{np.sum(learned.places[:, 0] == pair)} patches", pairs=pairs
        )
    crop = _trial(subject, learned.model.usual_kind)
    result = Restoration(
        crop.damaged, crop.task, learned.model, SparsityTuning(lam=lam).changes()
    ).result(here=True)
    display = Display.of_trial(crop)
    before, after = (Layer.of(image.planes[0], display) for image in (crop.damaged, result))
    score = f"{psnr(crop.clean.pixels, result.pixels, crop.levels):.2f} dB"
    lam = learned.model.defaults(crop.task.kind).get("lam")
    plane = _images(subject, 0)[0][-1].planes[0]
    is_noisy = not subject.is_paired and plane.measured(measure_noise).sigma > NOISY
    scene = Scene(before, after, titles={"before": "Degraded", "after": "Restored"})
    return Tested(subject, scene, score, lam, is_noisy=is_noisy, signals=signals)


class CropView(QObject):
    """The card on which the model in training restores a small crop."""

    noise_found = Signal(bool)
    signals_found = Signal(object)  # those that were read, or None

    def __init__(self) -> None:
        super().__init__()
        self.learned: Learned | None = None
        self.subject = TrainingSet([], False)
        self.canvas, self.score = Canvas(), label(role="figure")
        self.canvas.setMinimumSize(120, 70)
        self.canvas.border = 0
        self.canvas.setToolTip("Degraded on purpose, and restored by the model as it is now.")
        self.form, self.pair = Form(SparsityTuning), Slider()
        self.pair_row = row(label("Pair"), self.pair)
        self.views = Segments(
            {"crop": ("Result", "", ""), "patches": ("Patches", "", "The patches that were chosen")}
        )
        self.chart = Chart("Index", "Value")
        self.chart.setToolTip("A signal with noise added, and restored by the model as it is now.")
        shown = self.canvas, self.chart, self.form, self.pair_row
        self.card = card("Test crop", row(self.views, self.score), *shown)
        self.chart.hide()
        self.views.hide()
        self.pair_row.hide()
        for signal in (self.form.changed, self.views.chosen, self.pair.valueChanged):
            signal.connect(lambda *_: self.learned and self.show_snapshot(self.learned))
        self.job = jobs.follower(
            _test, self._show, lambda _: self.score.setText("no test for these images"), rest=3
        )

    def begin(self, subject: TrainingSet) -> None:
        """Starts on a new run, so that the last one's score does not pass for its own."""
        self.subject, self.learned = subject, None
        self.score.clear()
        self.chart.clear()

    def show_snapshot(self, learned: Learned) -> None:
        """Tries a snapshot's model on the crop, in the background."""
        self.learned = learned
        self.views.setVisible(learned.places is not None)
        pair = self.pair.value() if self.views.current == "patches" else None
        self.job.send((learned, self.subject, self.form.controls["lam"].value, pair))

    def _show(self, tested: Tested) -> None:
        if tested.subject is not self.subject:
            return
        if isinstance(tested.shown, Scene):
            self.canvas.set_scene(tested.shown)
        else:
            self.chart.show_curves(tested.shown)
        self.canvas.setVisible(is_picture := isinstance(tested.shown, Scene))
        self.chart.setVisible(not is_picture)
        self.card.heading.setText("Test crop" if is_picture else "Test signal")
        self.signals_found.emit(tested.signals)
        self.score.setText(tested.score)
        self.noise_found.emit(tested.is_noisy)
        self.pair_row.setVisible(tested.pairs > 1)
        self.pair.setMaximum(max(tested.pairs - 1, 0))
        self.form.setVisible(tested.lam is not None)
        if tested.lam is not None and tested.lam != self.form.controls["lam"].fallback:
            self.form.controls["lam"].set_fallback(tested.lam)
