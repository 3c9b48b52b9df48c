"""A picture's chain of steps, every change of which can be undone, and the results known so far."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ..engine.core.errors import InputError
from ..engine.core.image import Image
from ..engine.core.scratch import disk_zeros, in_use, is_on_disk
from ..files.pictures.picture import Picture
from .steps import Step

MEMORY_BUDGET = 512 * 2**20  # for the results that are not on screen
SPARE_RESULTS = 6  # of other chains than the present one, for undoing and for switching to and fro

type Steps = tuple[Step, ...]


def _in_memory(picture: Picture) -> int:
    return sum(page.pixels.nbytes for page in picture.pages if not is_on_disk(page.pixels))


def _on_disk(page: Image) -> Image:
    """The same pixels, mapped from a file that disappears with them."""
    if is_on_disk(page.pixels):
        return page
    in_use(pixels := disk_zeros(page.pixels.shape, page.pixels.dtype))[...] = page.pixels
    return page.with_pixels(pixels)


@dataclass(frozen=True)
class Chain:
    """Steps in their order, and those of them that are switched off."""

    steps: Steps = ()
    off: frozenset[Step] = frozenset()

    def is_like(self, other: Chain) -> bool:
        """Whether both would do the same, step by step."""
        return len(self.steps) == len(other.steps) and all(
            own.is_like(theirs) and (own in self.off) == (theirs in other.off)
            for own, theirs in zip(self.steps, other.steps, strict=True)
        )


class History:
    """An original, its present chain, and the chains before and after that.

    Changing the chain takes no time. Results are worked out elsewhere and given to `learn`; they
    are known by the steps that led to them, so those before a changed step stay valid.
    """

    def __init__(
        self, picture: Picture, chain: Chain | None = None, budget: int = MEMORY_BUDGET
    ) -> None:
        self.budget = budget
        self.done: list[Chain] = []
        self.undone: list[Chain] = []
        self._results: dict[Steps, Picture] = {(): picture}  # the newest last
        self._refitted: WeakKeyDictionary[Step, Step] = WeakKeyDictionary()
        self._take(chain or Chain())

    def _take(self, chain: Chain) -> None:
        """Fits each step's masks to the size that the steps before it now give."""
        self.chain = chain
        self._gesture: object = None  # that made the last change, if it may go on
        self.steps: list[Step] = []
        self.shapes = [self.original.image.shape]  # of each step's input, and of the result
        for step in chain.steps:
            shape = self.shapes[-1]
            fitted = step if self.original.pages[1:] else step.fitted(shape)
            if fitted is not step:
                if not (step in self._refitted and self._refitted[step].is_like(fitted)):
                    self._refitted[step] = fitted
                fitted = self._refitted[step]
            with suppress(InputError):  # working it out will say what is wrong
                shape = shape if step in chain.off else fitted.result_shape(shape)
            self.steps.append(fitted)
            self.shapes.append(shape)

    def is_on(self, index: int) -> bool:
        """Whether the step at that place is switched on."""
        return self.chain.steps[index] not in self.chain.off

    def before(self, index: int | None) -> Steps:
        """The steps that are switched on before a place in the chain, or in all of it."""
        return tuple(step for at, step in enumerate(self.steps[:index]) if self.is_on(at))

    @property
    def applied(self) -> Steps:
        """The steps that are switched on."""
        return self.before(None)

    # Changes

    def _change(self, steps: Iterable[Step], off: Iterable[Step] | None = None) -> None:
        if self.undone:  # what was undone stays within reach, by undoing further
            self.done += [self.chain, *reversed(self.undone)]
        self.done.append(self.chain)
        steps, self.undone = tuple(steps), []
        self._take(Chain(steps, frozenset(self.chain.off if off is None else off) & {*steps}))

    def add(self, steps: Sequence[Step], off: Iterable[Step] = ()) -> None:
        """Adds steps at the end, as one change."""
        self._change([*self.chain.steps, *steps], [*self.chain.off, *off])

    def edit(self, index: int, step: Step, gesture: object) -> None:
        """Replaces a step, unless this one does the same. The edits of one gesture are one change."""
        if step.is_like(self.steps[index]):
            return
        if gesture == self._gesture:
            self._take(self.done.pop())
        if not step.is_like(self.steps[index]):
            self._change([*self.chain.steps[:index], step, *self.chain.steps[index + 1 :]])
            self._gesture = gesture

    def switch(self, index: int) -> None:
        """Switches a step off, or on again."""
        self._change(self.chain.steps, self.chain.off ^ {self.chain.steps[index]})

    def move(self, index: int, place: int) -> None:
        """Moves a step to another place in the chain."""
        steps = [*self.chain.steps]
        steps.insert(place, steps.pop(index))
        self._change(steps)

    def delete(self, index: int) -> None:
        """Takes a step out of the chain."""
        self._change([*self.chain.steps[:index], *self.chain.steps[index + 1 :]])

    def expand(self, step: Step, parts: Sequence[Step]) -> None:
        """Puts the steps that an Auto step stands for in its place, as if they had always been."""
        own = self.chain.steps[self.steps.index(step)]

        def expanded(chain: Chain) -> Chain:
            steps = (each for old in chain.steps for each in (parts if old is own else [old]))
            return Chain(
                tuple(steps), chain.off - {own} | ({*parts} if own in chain.off else set())
            )

        self.done, self.undone = [*map(expanded, self.done)], [*map(expanded, self.undone)]
        self._take(expanded(self.chain))

    def undo(self) -> None:
        """Takes back the last change."""
        self.undone.append(self.chain)
        self._take(self.done.pop())

    def redo(self) -> None:
        """Makes the change that was undone last again."""
        self.done.append(self.chain)
        self._take(self.undone.pop())

    # Results

    @property
    def original(self) -> Picture:
        """The picture before any step."""
        return self._results[()]

    @property
    def current(self) -> Picture:
        """The picture after the steps that are on, or after as many of them as are worked out."""
        return self.reached(self.applied)[0]

    def reached(self, steps: Steps) -> tuple[Picture, Steps]:
        """The furthest result that is known along some steps, and the steps that are left."""
        count = next(n for n in range(len(steps), -1, -1) if steps[:n] in self._results)
        return self._results[steps[:count]], steps[count:]

    def learn(self, steps: Steps, results: Sequence[Picture]) -> None:
        """Notes the results of the last of some steps. Old ones of other chains make room."""
        for count, result in enumerate(results, len(steps) - len(results) + 1):
            self._results.setdefault(steps[:count], result)
        used, applied = 0, self.applied
        spare = [
            key for key in self._results if key not in (steps[: len(key)], applied[: len(key)])
        ]
        for age, key in enumerate(reversed(spare)):
            used += sum(page.pixels.nbytes for page in self._results[key].pages)
            if age >= SPARE_RESULTS or used > self.budget:
                del self._results[key]

    def spill(self, shown: Picture, share: float = 1.0) -> None:
        """Moves the oldest results to disk, until all but one fit that share of the budget."""
        used = 0
        for key, picture in reversed([*self._results.items()]):
            used += (size := 0 if picture is shown else _in_memory(picture))
            if size and used > share * self.budget:
                self._results[key] = replace(picture, pages=[*map(_on_disk, picture.pages)])
