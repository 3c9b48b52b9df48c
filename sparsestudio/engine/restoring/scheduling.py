"""Solving tiles on all cores, as a run that can be steered to other tiles."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Event
from typing import Protocol

import numpy as np

from ..core.image import Image
from ..core.runs import Run
from ..core.threads import CORES, pool, serial_blas
from .tiles import Tile


@dataclass(frozen=True)
class Piece:
    """A tile's pixels as (height, width, samples), in the image's own type and units."""

    tile: Tile
    pixels: np.ndarray
    final: bool = True
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by iteration

    def paste_into(self, image: Image) -> None:
        """Writes the pixels into their place in the whole result."""
        image.planes[self.tile.plane].samples[self.tile.window] = self.pixels


@dataclass(frozen=True)
class Restored:
    """A snapshot of a restoring run: the pieces that are new since the last one."""

    pieces: Sequence[Piece]
    progress: float


class Solver(Protocol):
    """Restores an image on a grid of its own, without a model."""

    tiles: list[Tile]
    order: list[Tile]  # the same, as they are best worked through

    def pieces(self, tile: Tile, drafts: bool) -> Iterator[Piece | None]:
        """Solves a tile, yielding after every iteration: None or a draft, and last the result."""


def staggered(tiles: Sequence[Tile]) -> list[Tile]:
    """With each plane's first tile some planes early. It measures the plane, and all cores would
    otherwise wait for that with the plane's other tiles.
    """
    return sorted(tiles, key=lambda tile: tile.plane - CORES * (tile.top == tile.left == 0))


def solve_tiles(
    pieces_of: Callable[[Tile], Iterator[Piece | None]], wanted: Sequence[Tile]
) -> Run[Restored]:
    """Solves the `wanted` tiles in their order, on all cores. Send another list to steer."""
    arrivals: SimpleQueue[Piece | Future[None]] = SimpleQueue()
    stopped = Event()

    def work(tile: Tile) -> None:
        pieces = pieces_of(tile)
        with serial_blas():
            while not stopped.is_set():
                if piece := next(pieces):
                    arrivals.put(piece)
                    if piece.final:
                        return

    waiting, started = deque(wanted), set[Tile]()
    futures: list[Future[None]] = []
    running, finished = 0, 0
    try:
        with serial_blas():
            while True:
                while waiting and running < CORES:
                    started.add(tile := waiting.popleft())
                    futures.append(pool().submit(work, tile))
                    futures[-1].add_done_callback(arrivals.put)
                    running += 1
                pieces = []
                try:
                    arrival = arrivals.get(timeout=0.02 if running else 0)
                except Empty:
                    pass  # yield all the same: that is where a run can be stopped
                else:
                    if isinstance(arrival, Piece):
                        pieces.append(arrival)
                    else:
                        arrival.result()
                        running, finished = running - 1, finished + 1
                left = running + len(waiting)
                steer = yield Restored(pieces, finished / (finished + left) if left else 1.0)
                if steer is not None:
                    waiting = deque(tile for tile in steer if tile not in started)
    finally:
        stopped.set()
        wait([future for future in futures if not future.cancel()])  # they still hold BLAS
