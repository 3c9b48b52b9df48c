"""The steps applied to a picture, with undo and redo inside a memory budget."""

from dataclasses import replace

from ..engine.core.image import Image
from ..engine.core.scratch import disk_zeros, in_use, is_on_disk
from ..files.pictures.picture import Picture
from .steps import Step

MEMORY_BUDGET = 512 * 2**20  # for the states that are not on screen


def _in_memory(picture: Picture) -> int:
    return sum(page.pixels.nbytes for page in picture.pages if not is_on_disk(page.pixels))


def _on_disk(page: Image) -> Image:
    """The same pixels, mapped from a file that disappears with them."""
    if is_on_disk(page.pixels):
        return page
    in_use(pixels := disk_zeros(page.pixels.shape, page.pixels.dtype))[...] = page.pixels
    return page.with_pixels(pixels)


class History:
    """A picture after each of its steps, and how many of those steps are in force."""

    def __init__(self, picture: Picture, budget: int = MEMORY_BUDGET) -> None:
        self.states, self.budget = [picture], budget
        self.steps: list[Step] = []  # steps[i] leads from states[i] to states[i + 1]
        self.position = 0

    @property
    def current(self) -> Picture:
        """The picture after the steps that are in force."""
        return self.states[self.position]

    @property
    def applied(self) -> list[Step]:
        """The steps that are in force, without those that were undone."""
        return self.steps[: self.position]

    def push(self, step: Step, result: Picture) -> None:
        """Adds a step with its result, and drops the steps that were undone."""
        self.steps = [*self.applied, step]
        self.states = [*self.states[: self.position + 1], result]
        self.position += 1

    def go_to(self, position: int) -> None:
        """Undoes or redoes until so many steps are in force."""
        self.position = min(max(position, 0), len(self.steps))

    def spill(self) -> None:
        """Moves the states furthest from the present to disk, until the rest fit the budget."""
        states, position = self.states, self.position
        others = sorted(
            set(range(len(states))) - {position}, key=lambda index: abs(index - position)
        )
        used = 0
        for index in others:
            used += (size := _in_memory(states[index]))
            if size and used > self.budget:
                states[index] = replace(states[index], pages=[*map(_on_disk, states[index].pages)])
