"""What can be said about signals to learn from: how to plant them, or how to read their file."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidgetAction

from ...engine.evaluation.planted import Planted
from ...files.signals import SignalFile
from ...workflows.sources import Source
from ..theme import icon
from ..widgets.basics import column, combo, label, row
from ..widgets.sliders import Form


class SignalOptions(QToolButton):
    """A button that opens the controls for the present sources, and hides if they have none."""

    changed = Signal(list)  # the sources as they are now to be

    def __init__(self) -> None:
        super().__init__()
        self.sources: Sequence[Source] = []
        self.planted, self.reading = Form(Planted), Form(SignalFile)
        self.variable = combo("Variable")
        self.variable_row = row(label("Variable"), self.variable)
        controls = column(self.planted, self.variable_row, self.reading, margin=12)
        controls.setFixedWidth(270)
        self.setMenu(menu := QMenu(self))
        (action := QWidgetAction(menu)).setDefaultWidget(controls)
        menu.addAction(action)
        self._action = action
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setIcon(icon("sliders-horizontal"))
        self.setToolTip("Set up the signals")
        self.setAccessibleName(self.toolTip())
        self.planted.changed.connect(lambda: self.changed.emit([Planted(**self.planted.values())]))
        self.reading.changed.connect(self._read_anew)
        self.variable.activated.connect(self._read_anew)

    def show_sources(self, sources: Sequence[Source]) -> None:
        """Shows the controls that suit the first source, with its values."""
        self.sources, first = sources, next(iter(sources), None)
        names = [*first.variables()] if isinstance(first, SignalFile) else []
        self.setVisible(isinstance(first, Planted | SignalFile))
        self.planted.setVisible(isinstance(first, Planted))
        self.reading.setVisible(isinstance(first, SignalFile))
        self.variable_row.setVisible(len(names) > 1)
        self.variable.clear()
        self.variable.addItems(names)
        if isinstance(first, Planted):
            self.planted.set_values(first.values())
        elif isinstance(first, SignalFile):
            self.reading.set_values(first.values())
            self.variable.setCurrentText(first.variable or "")
        # A menu measures its content anew only when an action changes.
        self._action.setText(first.name if first else "")

    def _read_anew(self) -> None:
        variable = self.variable.currentText() if self.variable.count() > 1 else None
        files = [each for each in self.sources if isinstance(each, SignalFile)]
        self.changed.emit([replace(f, variable=variable, **self.reading.values()) for f in files])
