"""A panel of shapes on a plane, in which things can be dragged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..engine.core.settings import Settings
from ..files.figures.parts import Diagram
from .frames import Panel


@dataclass(frozen=True)
class Handle:
    """A point that can be dragged, and the settings that another place of it stands for."""

    point: Sequence[float]
    owner: type[Settings]
    read_off: Callable[[float, float], Mapping[str, float]]

    def settings_at(self, x: float, y: float) -> dict[str, float]:
        """The settings for a place, each kept within the span of its slider."""
        spans = {name: spec.span for name, spec in self.owner.specs().items()}
        values = self.read_off(x, y).items()
        return {name: min(max(value, spans[name][0]), spans[name][1]) for name, value in values}


@dataclass(frozen=True)
class Drawing(Panel):
    """A panel that shows a diagram, with handles."""

    diagram: Diagram
    handles: Sequence[Handle] = ()

    def colours(self) -> Mapping[str, str]:
        return self.diagram.colours

    def aspect(self) -> float | None:
        return 1 if self.diagram.is_to_scale else None

    def printed(self) -> Diagram:
        return self.diagram
