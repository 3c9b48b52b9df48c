"""The picture that a preview's tiles are pasted into, and which of them are up to date."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..engine.core.image import Image
from ..engine.restoring.scheduling import Piece
from ..engine.restoring.tiles import Tile
from .previewing import Curves, Prepared


def cell_of(tile: Tile) -> Tile:
    """A tile's place, which is the same in every plane."""
    return replace(tile, plane=0)


def _in_all(cells: Mapping[int, set[Tile]], planes: Sequence[int]) -> set[Tile]:
    return set.intersection(*(cells.get(plane, set()) for plane in planes))


class Finished:
    """The tiles that one choice of settings has finished so far."""

    def __init__(self) -> None:
        self.curves: dict[Tile, Curves] = {}
        self.tiles: list[Tile] = []  # it only grows, so another thread may follow it
        self.cells: defaultdict[int, set[Tile]] = defaultdict(set)  # by plane

    def add(self, piece: Piece) -> None:
        """Notes a piece that has been pasted."""
        self.curves[piece.tile] = piece.curves
        self.tiles.append(piece.tile)
        self.cells[piece.tile.plane].add(cell_of(piece.tile))


class Patchwork:
    """A result in the making. A tile of older settings stays until a new one replaces it."""

    def __init__(self) -> None:
        self.result: Image | None = None
        self.finished = Finished()
        self._excused = Finished()
        self._held: defaultdict[int, set[Tile]] = defaultdict(set)
        self._owner: object = None

    def outdate(self) -> None:
        """Notes that the settings have changed. Until `end_grace`, the last tiles pass for new:
        a quick answer then replaces them before they are marked, and nothing flickers.
        """
        self._excused, self.finished = self.finished, Finished()

    def end_grace(self) -> None:
        """From now on, only tiles of the present settings are fresh."""
        self._excused = Finished()

    def begin(self, prepared: Prepared) -> None:
        """Makes room for a preview's result, unless the last one has the same form."""
        request, restoration = prepared.request, prepared.restoration
        tried_plane = request.plane if request.damage else None
        owner = (
            request.image,
            type(request.step.task),
            restoration.shape,
            restoration.dtype,
            tried_plane,
        )
        if owner != self._owner:
            self.result, self._owner = restoration.task.blank(restoration.image), owner
            self._held.clear()
            self._excused, self.finished = Finished(), Finished()

    def paste(self, piece: Piece) -> None:
        """Puts a draft or a finished tile in its place."""
        assert self.result
        piece.paste_into(self.result)
        self._held[piece.tile.plane].add(cell_of(piece.tile))
        if piece.final:
            self.finished.add(piece)

    def handed_over(self) -> Image:
        """The result, for good: later previews get another."""
        assert self.result
        self._owner = None
        return self.result

    def held(self, planes: Sequence[int]) -> set[Tile]:
        """The cells that hold something in all these planes, if only a draft or an older result."""
        return _in_all(self._held, planes)

    def fresh(self, planes: Sequence[int]) -> set[Tile]:
        """The cells that are up to date in all these planes."""
        return _in_all(self.finished.cells, planes) | _in_all(self._excused.cells, planes)
