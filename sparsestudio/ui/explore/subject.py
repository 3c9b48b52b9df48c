"""What Explore computes, off the window's thread: a model beside a picture, and answers about them."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from time import perf_counter

import numpy as np

from ...engine.core.image import Image
from ...engine.evaluation import exploring
from ...engine.evaluation.scores import mssim, psnr
from ...engine.evaluation.trials import usual_trial
from ...engine.models import diagnostics
from ...engine.models.cascade.adapters import DENOISERS
from ...engine.models.cascade.model import Cascade
from ...engine.models.dictionaries.coding import Coder
from ...engine.models.model import SparseModel
from ...engine.restoration import Restoration
from ...engine.restoring.sampling import Sampling
from ...engine.tasks.task import Trial
from ...files import samples
from ...files.pairs import find_groups, read_group
from ...files.pictures.ranges import natural_range
from ...workflows.display import Display

SIZE = (224, 288)
ADAPTED, STORED = "Adapted", "As stored"  # the views of a model that learns on each picture
COSUPPORT = 0.04  # a response under this share of the patch's length counts as zero
CODE_ERROR = 0.03  # the share of a patch's energy that its sparse code may leave out


@dataclass(frozen=True)
class Scored:
    """A model's result on a trial, and the time that it took."""

    trial: Trial
    result: Image
    seconds: float

    @property
    def psnr(self) -> float:
        """The result's peak signal-to-noise ratio, in decibels."""
        return psnr(self.trial.clean.pixels, self.result.pixels, self.trial.levels)

    @property
    def mssim(self) -> float:
        """The result's mean structural similarity to the truth."""
        return mssim(self.trial.clean.pixels, self.result.pixels, self.trial.levels)

    @property
    def display(self) -> Display:
        """How to show the trial's pictures."""
        return Display.of_trial(self.trial)


def _sample_pair() -> list[Image]:
    """A clean colour picture, and its depth map."""
    return read_group(find_groups(samples.training(paired=True))[0])


def trial_for(kind: str, image: Image | None, noise: float | None = None) -> Trial:
    """A trial for a kind of problem: on the open image if that suits, and else on a sample."""
    if kind == Sampling.kind:
        group = _sample_pair()
    else:
        group = [image or Image(read_group([samples.PORTRAIT])[0].pixels[:280, 40:420])]
    return usual_trial(group, kind, natural_range(group[-1]), SIZE, noise)


@lru_cache(1)
def own_trial(model: SparseModel, image: Image | None) -> Trial:
    """A model's usual trial. For one of a cascade's denoisers, it is grey or colour as that is."""
    trial = trial_for(model.usual_kind, image)
    if not (isinstance(model, Cascade) and model.shown in DENOISERS.values()):
        return trial
    if DENOISERS.get(trial.clean.planes[0].channels) == model.shown:
        return trial
    if model.network.layout.channels > 1:
        return trial_for(model.usual_kind, _sample_pair()[0])
    grey = Image(trial.clean.pixels.mean(axis=2))
    return usual_trial([grey], model.usual_kind, trial.levels, SIZE)


@lru_cache(1)
def _adapted(model: SparseModel, trial: Trial) -> SparseModel:
    """The model as it becomes for a trial's picture, from which it then learns no more."""
    observation = trial.task.observe(trial.damaged.planes[0])
    adapted = next(filter(None, model.adapted(observation.plane, observation.noise)))
    return adapted.with_record(adapts=False)


def restored(model: SparseModel, trial: Trial) -> Scored:
    """Runs a model on a trial, and times it."""
    started = perf_counter()
    result = Restoration(trial.damaged, trial.task, model).result()
    return Scored(trial, result, perf_counter() - started)


class Subject:
    """One set of a model's atoms, in the order that they are shown in, and a picture."""

    def __init__(self, model: SparseModel, view: int, by: str, image: Image | None) -> None:
        self.model, self.views = model, views_of(model)
        self.view = min(view, len(self.views) - 1)
        self.stage, part = self.views[self.view]
        self.trial, self.shown = own_trial(model, image), model
        if part in (ADAPTED, STORED):
            is_adapted, part = part == ADAPTED, ""
            self.shown = (
                _adapted(model, self.trial) if is_adapted else model.with_record(adapts=False)
            )
        stored = self.shown.parts(self.stage)[part]
        self.are_signals = stored.ndim == 2
        self.can_switch_off = (
            not self.are_signals and stored.shape == model.stages[self.stage].shape
        )
        self.picture = np.nan_to_num(self.trial.clean.planes[0].brightness(), nan=0.5).clip(-2, 3)
        self.order = exploring.order(stored, self.picture, by)
        self.atoms, self.grey = stored[self.order], exploring.grey(stored)[self.order]
        self.cosines = diagnostics.gram(self.atoms)
        self.singular_values = diagnostics.singular_values(self.atoms)
        self.frequencies, self.orientations = exploring.frequencies_and_orientations(self.atoms)
        self.welch_bound = diagnostics.welch_bound(self.atoms)
        self.coherence = diagnostics.largest_cosine(self.cosines)
        self.expected_coherence = diagnostics.expected_coherence(self.atoms)
        pairs = self.cosines[np.triu_indices(len(stored), 1)]
        self.coherences = np.histogram(np.abs(pairs), 40, (0, 1))[0]

    @cached_property
    def coder(self) -> Coder:
        """What finds sparse codes in these atoms."""
        return Coder([self.grey.reshape(len(self.grey), -1)])

    def partners(self, index: int, count: int = 4) -> list[int]:
        """The atoms that are most like one atom, closest first."""
        closest = np.argsort(-np.abs(self.cosines[index]))
        return closest[closest != index][:count].tolist()

    def coefficients(self, row: int, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A patch's sparse code or its responses, and which of them count as zero."""
        patch = exploring.patch_at(self.picture, row, column, self.grey.shape[1:]).ravel()
        if self.model.synthesises:
            atoms, values = self.coder.omp(
                patch[:, None], min(32, len(self.grey)), CODE_ERROR * float(patch @ patch)
            )
            code = np.bincount(atoms[0] + 1, values[0], len(self.grey) + 1)[1:]
            return code, code == 0
        responses = self.grey.reshape(len(self.grey), -1) @ patch
        return responses, np.abs(responses) <= COSUPPORT * np.linalg.norm(patch)

    def restored_without(self, off: Set[int]) -> tuple[Scored, exploring.Matching | None]:
        """The trial's result with some atoms off, counted as they are stored, and its matches."""
        model = self.shown.without(sorted(off), self.stage) if off else self.shown
        return restored(model, self.trial), exploring.matching(model, self.trial)


def views_of(model: SparseModel) -> list[tuple[int, str]]:
    """The sets of atoms that a model can show, each as its stage and its part's name."""
    if len(model.stages) > 1:
        return [(stage, "") for stage in range(len(model.stages))]
    return [
        (0, part) for part in ((ADAPTED, STORED) if model.record.get("adapts") else model.parts())
    ]
