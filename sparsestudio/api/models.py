"""Models in Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.core.errors import InputError
from ..engine.core.signals import real_array
from ..engine.models.codecs import Coding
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
        """The atoms as (count, height, width); for a cascade, those of its first stage.

        Colour atoms are (count, height, width, 3), and those of signals are (count, length).
        """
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

    @documented(Coding)
    def encode(
        self, signals: Any, sparsity: int | None = None, *, error: float | None = None,
        lam: float | None = None, sparse: bool = False,
    ) -> Any:  # fmt: skip
        """Finds the coefficients of signals: a dictionary's sparse codes, or an operator's responses.

        A dictionary takes, one by one, the atom that lowers the error most. Unless told otherwise it
        stops at the sparsity that it was learned with, or else at a quarter of a signal's length.

        Parameters
        ----------
        signals : array
            Of shape (count, length), or one signal. Patches may keep their shape. Atoms that were
            learned from pictures have mean zero, so the codes leave out a patch's mean.
        {parameters}
        sparse : bool
            Whether to return a `scipy.sparse.csr_array`.

        Returns
        -------
        array
            Of shape (count, atoms), as float32.
        """
        codec, signals = self.learned.codec, real_array(signals, "The signals")
        shape = self.stages[0].shape[1:]
        is_one = signals.shape in (shape, (codec.length,))
        if not (is_one or signals.shape[1:] in (shape, (codec.length,))):
            raise InputError(f"This model codes (count, {codec.length}), not {signals.shape}.")
        coding = Coding(sparsity=sparsity, error=error, lam=lam)
        codes = codec.encode(signals.reshape(-1, codec.length), coding, sparse)
        return codes[0] if is_one else codes

    def decode(self, codes: Any) -> np.ndarray:
        """The signals, as (count, length), that codes of shape (count, atoms) stand for."""
        codec, codes = self.learned.codec, real_array(codes, "The codes")
        if codes.ndim > 2 or codes.shape[-1:] != (codec.count,):
            raise InputError(f"This model decodes (count, {codec.count}), not {codes.shape}.")
        if not codes.size:
            return np.zeros((0, codec.length), np.float32)
        return codec.decode(np.atleast_2d(codes)).reshape(*codes.shape[:-1], codec.length)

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
