"""Models in Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.models.model import SparseModel
from ..files import library
from ..files.figures.paper import Paper
from ..files.figures.writing import write_figure
from ..files.matrices import Reading
from ..files.models import save_model
from ..workflows.model_figures import model_figure
from .docstrings import documented


class Model:
    """A learned model, as `load_model` and `train` return it. Give it to a task as `model`."""

    def __init__(self, learned: SparseModel, name: str) -> None:
        self.learned, self.name = learned, name

    @property
    def atoms(self) -> np.ndarray:
        """The atoms as (count, height, width); for a cascade, those of its first stage."""
        return self.learned.atoms

    @property
    def stages(self) -> list[np.ndarray]:
        """The atoms of every stage."""
        return self.learned.stages

    @property
    def record(self) -> Mapping[str, Any]:
        """The method, settings, data and seed that made it."""
        return self.learned.record

    @property
    def costs(self) -> np.ndarray:
        """The cost at each iteration of the run that made it, from 0 on; empty if that is unknown."""
        return self.learned.costs

    def inspect(self) -> dict[str, Any]:
        """The number and size of the atoms, their condition number and coherence, and the record."""
        return self.learned.summary()

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Saves the model as .npz, or only its atoms as .npy or .mat."""
        save_model(self.learned, Path(path), overwrite)

    @documented(Paper)
    def save_figure(
        self, path: str | PathLike[str], *plots: str, width: float = Paper.width,
        height: float | None = None, text_size: float = Paper.text_size, stage: int = 0,
        overwrite: bool = False,
    ) -> None:  # fmt: skip
        """Saves plots of the model as one figure for print.

        Parameters
        ----------
        path : str or path
            A .pdf, .svg or .png file.
        *plots : str
            Any of "atoms", "gram", "singular_values" and "costs". Unless given, all that it has.
        {parameters}
        stage : int
            Which stage of a cascade to show, counted from 0.
        """
        paper = Paper(width=width, height=height, text_size=text_size)
        figure = model_figure(self.learned, plots, stage, paper.width)
        write_figure(figure, Path(path), paper, overwrite)

    def __repr__(self) -> str:
        return f"<{self.learned.family} model {self.name!r}>"


ModelLike = Model | str | PathLike[str] | None


@documented(Reading)
def load_model(
    name_or_path: str | PathLike[str],
    *,
    kind: str = "analysis",
    atoms_in: str | None = None,
    pixel_order: str | None = None,
    height: int | None = None,
    variable: str | None = None,
) -> Model:
    """Opens a model. The keywords say how to understand a plain matrix.

    Parameters
    ----------
    name_or_path : str or path
        An included model, one in your library, a model file, or a .npy or .mat matrix.
    {parameters}
    variable : str, optional
        Which matrix of a .mat file to take, if it holds several.

    Returns
    -------
    Model

    Examples
    --------
    >>> ss.load_model("goal").atoms.shape
    (128, 8, 8)
    """
    reading = Reading(
        kind=kind, atoms_in=atoms_in, pixel_order=pixel_order, height=height, variable=variable
    )
    model = library.load(name_or_path, None if reading == Reading() else reading)
    return Model(model, Path(name_or_path).name)
