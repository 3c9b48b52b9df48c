"""A degraded crop, restored by the model as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject

from ...engine.experiment import Damage, Trial, psnr, trial
from ...engine.image import Image
from ...engine.model import Model
from ...engine.restoration import Restoration
from ...engine.tasks import Denoise
from ...files import samples
from ...files.picture import Picture, full_scale, natural_range
from .. import jobs
from ..session import Session
from ..widgets.basics import card, label
from ..widgets.canvas import Canvas, Scene
from ..widgets.layers import Display, Layer
from ..widgets.sliders import Form

SIDE, NOISE = 112, 20.0
Source = Path | Picture


@dataclass(frozen=True)
class Tested:
    trial: Trial
    result: Image
    display: Display
    psnr: float
    lam: float | None


class CropView(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.model: Model | None = None
        self.source: Source = samples.TEST_CROP
        self._prepared: tuple[Source, Trial, Display] | None = None
        self.canvas, self.score = Canvas(), label(role="figure")
        self.canvas.setMinimumSize(120, 90)
        self.form = Form(Denoise, ["lam"])
        self.card = card("Test crop", self.score, self.canvas, self.form)
        self.canvas.setToolTip(
            f"Noise of σ = {NOISE:g} on a scale of 255, removed by the model as it is now."
        )
        self.form.changed.connect(lambda: self.model and self.show_model(self.model))
        self.form.refused.connect(session.fail)
        self.job = jobs.follower(self._test, self._show, self.score.setText, rest=3)

    def use(self, sources: Sequence[Source]) -> None:
        """The middle of the last of the user's images, or a sample that is not trained on."""
        self.source = sources[-1] if sources else samples.TEST_CROP

    def show_model(self, model: Model) -> None:
        self.model = model
        self.job.send((model, self.form.controls["lam"].value, self.source))

    def _test(self, question: tuple[Model, float | None, Source]) -> Tested:
        from ...files.reading import find_pictures, read_picture

        model, lam, source = question
        if not (self._prepared and self._prepared[0] is source):
            image = (
                source
                if isinstance(source, Picture)
                else read_picture([*find_pictures([source])][-1])
            ).image
            task = Denoise(sigma=NOISE / 255 * full_scale(image))
            levels = natural_range(image)
            self._prepared = (
                source,
                trial(image.planes[0], task, Damage(noise=NOISE), levels, SIDE),
                Display(*levels),
            )
        _, crop, display = self._prepared
        result = Restoration.of(crop.damaged, replace(crop.task, lam=lam), model).result_here()
        score = psnr(crop.clean.pixels, result.pixels, (display.low, display.high))
        return Tested(crop, result, display, score, model.tuning(crop.task).get("lam"))

    def _show(self, tested: Tested) -> None:
        before, after = (
            Layer.of(image.planes[0], tested.display)
            for image in (tested.trial.damaged, tested.result)
        )
        self.canvas.set_scene(Scene(before, after, titles={"before": "Noisy", "after": "Restored"}))
        self.score.setText(f"{tested.psnr:.2f} dB")
        self.form.setVisible(tested.lam is not None)
        if tested.lam is not None and tested.lam != self.form.controls["lam"].fallback:
            self.form.controls["lam"].set_fallback(tested.lam)
