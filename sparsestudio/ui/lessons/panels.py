"""Which widget shows each kind of panel.

A view is made from its first panel, and is then given every panel through `show_panel`. One in
which things are dragged has a signal `moved`, which carries a dictionary of the new settings.
"""

from collections.abc import Callable
from typing import Any

from ...lessons import drawings, frames, globe
from . import drawing_view, globe_view, views

VIEWS: dict[type[frames.Panel], Callable[[Any], Any]] = {
    frames.PicturePanel: views.PictureView,
    frames.Atoms: views.AtomsView,
    frames.Gram: views.GramView,
    frames.Curves: views.CurvesView,
    drawings.Drawing: drawing_view.DrawingView,
    globe.Globe: globe_view.GlobeView,
}
