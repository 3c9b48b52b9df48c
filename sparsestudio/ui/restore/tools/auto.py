"""Auto in Restore: what was found, and the steps that answer it."""

from functools import partial
from html import escape

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from ....engine.core.image import Image
from ....workflows.auto import Survey, findings_line, surveying
from ....workflows.previewing import Prepared
from ... import jobs
from ...widgets.basics import STRETCH, button, column, label, refill, row
from .base import Tools

NOTHING = "Nothing to fix, so it stays unchanged"


class AutoTools(Tools):
    """The findings in plain words, and for each step a tick and a way to its settings."""

    dust_wanted = Signal()

    def own_controls(self) -> list[QWidget]:
        self.found, self.looking = label(role="heading", wrap=True), label(role="muted")
        title = label("Found in this picture", "muted")
        self.card = column(title, self.found, self.looking, margin=8, gap=2, role="aside")
        self.rows = column(gap=4)
        self.ticks: dict[str, QCheckBox] = {}
        self._surveyed: Image | None = None
        self._job: jobs.Job[Survey] | None = None
        self.dust = button("Find dust and scratches…", self.dust_wanted.emit, "bandaids")
        self.dust.setToolTip("Proposes a mask that you can correct. Auto goes on after Apply.")
        return [self.card, column(self.rows, self.form.controls["strength"], self.dust, gap=12)]

    def show_choices(self) -> None:
        choices = self.choices
        survey, offered = choices.survey, choices.remedies()
        is_finished = bool(survey and survey.progress == 1)
        self._survey(None if is_finished else choices.surveyed)
        line = findings_line(offered, space="\N{NO-BREAK SPACE}")
        self.found.setText(line or NOTHING * is_finished)
        self.found.setVisible(bool(self.found.text()))
        self.looking.setText("Looking for blur…" if survey else "Looking…")
        self.looking.setVisible(not (is_finished or choices.has_failed))
        sentences = dict.fromkeys(each.sentence for remedy in offered for each in remedy.findings)
        self.card.setToolTip("".join(f"<p>{escape(each)}</p>" for each in sentences))
        if [*self.ticks] != (names := [remedy.task.name for remedy in offered]):
            self.ticks = {}
            refill(self.rows, *map(self._row, names))
        for name, tick in self.ticks.items():
            tick.setChecked(name not in choices.off)
            others = (
                [each.task.name for each in survey.quick] if survey and tick.isChecked() else []
            )
            tick.setText(" and ".join([name, *(e for e in others if e not in names)]).capitalize())
        self.rows.setVisible(bool(offered))
        self.dust.setVisible(bool(choices.surveyed and len(choices.surveyed.planes) == 1))
        self.form.set_values(choices.values)
        self.form.show_only(["strength"] * bool(offered))
        self.form.hide()

    def show_prepared(self, prepared: Prepared) -> None:
        """The survey has said it all."""

    def rest(self) -> None:
        self._survey(None)

    def _row(self, name: str) -> QWidget:
        self.ticks[name] = tick = QCheckBox()
        tick.clicked.connect(lambda: self.set("off", self.choices.off ^ {name}))
        adjust = button("Adjust…", partial(self._adjust, name))
        adjust.setToolTip(f"Apply these steps, and show all settings of {name.capitalize()}")
        return row(tick, STRETCH, adjust)

    def _adjust(self, name: str) -> None:
        self.choices.adjust(name)
        self.changed.emit()

    def _survey(self, image: Image | None) -> None:
        """Looks at that image in the background, and at no other."""

        def arrived(surveys: list[Survey]) -> None:
            self.session.busy.emit(self, "Looking at the picture", surveys[-1].progress, None)
            if image and self.choices.surveys.get(image) is not surveys[-1]:
                self.choices.surveys[image] = surveys[-1]
                self.changed.emit()

        def failed(message: str) -> None:
            self.session.rest(self)
            self.looking.hide()
            self.session.fail(message)

        if image is self._surveyed:
            return
        if self._job:
            self._job.stop()
        self._surveyed = image
        self._job = jobs.Job(surveying(image), arrived, failed) if image else None
        self.session.busy.emit(self, "Looking at the picture", 0.0 if image else 1.0, None)
