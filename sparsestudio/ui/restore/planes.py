"""Moving through a stack."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from ...workflows.document import Document
from ..widgets.basics import fill, label, refill, row
from ..widgets.sliders import Slider

AXIS_NAMES = {"Z": "Slice", "T": "Time", "C": "Channel"}


class PlaneSliders(QFrame):
    """One slider for each axis of a stack, and one for the pages of a file that has several."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.document: Document | None = None
        self.sliders: dict[str, Slider] = {}
        fill(self, across=True, margin=(12, 6), gap=16)

    def show_document(self, document: Document) -> None:
        """Makes the sliders that a document needs; none for a single picture."""
        self.document, self.sliders = document, {}
        rows = []
        axes = document.image.stack_axes
        places = [*map(int, np.unravel_index(document.plane, tuple(axes.values())))] if axes else []
        sizes = {"Page": len(document.history.current.pages), **axes}
        for (axis, size), place in zip(sizes.items(), (document.page, *places), strict=True):
            if size > 1:
                name = AXIS_NAMES.get(axis, axis if axis == "Page" else "Plane")
                self.sliders[axis] = slider = Slider()
                slider.setRange(1, size)
                slider.setValue(place + 1)
                slider.setAccessibleName(name)
                number = label(f"{place + 1} / {size}", "muted")
                slider.valueChanged.connect(
                    lambda at, number=number, size=size: number.setText(f"{at} / {size}")
                )
                slider.valueChanged.connect(self._moved)
                rows.append(row(label(name), slider, number))
        refill(self, *rows)
        self.setVisible(bool(self.sliders))

    def _moved(self) -> None:
        document = self.document
        assert document
        places = {axis: slider.value() - 1 for axis, slider in self.sliders.items()}
        if places.get("Page", 0) != document.page:
            document.page, document.plane = places["Page"], 0
            self.show_document(document)
        elif axes := document.image.stack_axes:
            document.plane = int(
                np.ravel_multi_index([places.get(a, 0) for a in axes], tuple(axes.values()))
            )
        self.moved.emit()
