"""A table as cells that are yet to be worked out, the run that does so, and its rows."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from ...engine.core.errors import InputError, explain
from ...engine.core.image import Image
from ...engine.core.runs import Run
from ..display import Display

type Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """A cell's figures, and the pictures behind them."""

    figures: Mapping[str, float]
    truth: Image
    given: Image
    result: Image
    display: Display


@dataclass(frozen=True, eq=False)
class Cell:
    """One model on one picture under one damage. Its work yields how far it has got."""

    image: str
    model: str
    settings: Mapping[str, Any]
    work: Callable[[], Generator[float, None, Outcome]]

    @property
    def labels(self) -> Row:
        """The columns that say which cell it is."""
        return {"image": self.image, "model": self.model, **self.settings}


@dataclass(frozen=True)
class Table:
    """What is to be worked out, and the published rows to set beside it."""

    title: str
    cells: Sequence[Cell]
    metrics: Sequence[str]  # those that it is about
    published: Sequence[Row] = ()
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Evaluated:
    """A snapshot of a table that is being worked out. Pictures are not kept: they can be remade."""

    progress: float
    table: Table
    figures: Mapping[Cell, Mapping[str, float]] = field(default_factory=dict)
    failures: Sequence[str] = ()

    @property
    def rows(self) -> list[Row]:
        """The finished cells, and then the published rows, all with the same columns."""
        rows = [*(cell.labels | dict(found) for cell, found in self.figures.items())]
        rows += self.table.published
        columns = dict.fromkeys(name for row in rows for name in row)
        return [columns | row for row in rows]


def evaluating(table: Table) -> Run[Evaluated]:
    """Works out one cell after another. One that fails does not stop the others."""
    figures, failures = dict[Cell, Mapping[str, float]](), list[str]()
    for done, cell in enumerate(table.cells):
        so_far = dict(figures), tuple(failures)
        try:
            with closing(cell.work()) as work:
                while True:
                    yield Evaluated((done + 0.99 * next(work)) / len(table.cells), table, *so_far)
        except StopIteration as end:
            figures[cell] = end.value.figures
        except (InputError, OSError) as error:
            failures = [*dict.fromkeys([*failures, f"{cell.image}: {explain(error)}"])]
    if not figures:
        raise InputError(failures[0])
    yield Evaluated(1.0, table, figures, failures)


@dataclass(frozen=True)
class Looked:
    """A snapshot of one cell that is worked out again, for its pictures."""

    progress: float
    outcome: Outcome | None = None


def looking(cell: Cell) -> Run[Looked]:
    """Works out one cell. The last snapshot has its outcome."""
    try:
        with closing(cell.work()) as work:
            while True:
                yield Looked(0.99 * next(work))
    except StopIteration as end:
        yield Looked(1.0, end.value)
