"""The registers of learning methods and model families. The window and commands are made from them."""

from collections.abc import Callable
from dataclasses import dataclass, make_dataclass
from typing import Any

from ..core.errors import InputError
from ..core.runs import Run
from ..core.settings import Settings
from .analysis.analysis_ksvd import AnalysisKsvdSettings, learn_analysis_ksvd
from .analysis.aol import AolSettings, learn_aol
from .analysis.coupled import CoupledOperators, CoupledSettings, learn_coupled
from .analysis.families import OPERATORS
from .analysis.goal import GoalSettings, learn_goal
from .analysis.model import AnalysisOperator
from .analysis.separable import SeparableGoalSettings, SeparableOperator, learn_separable_goal
from .cascade.model import Cascade
from .cascade.training.learning import (
    CascadeSettings,
    TrainingSettings,
    learn_cascade,
    learn_depth_cascade,
)
from .descent import PatchSettings
from .dictionaries.families import DICTIONARIES
from .dictionaries.ksvd import KsvdSettings, learn_ksvd
from .dictionaries.model import Dictionary
from .dictionaries.online import OnlineSettings, learn_online
from .dictionaries.sedil import (
    SedilSettings,
    SeparableSedilSettings,
    learn_sedil,
    learn_separable_sedil,
)
from .model import Learned, SparseModel
from .transform.model import Transform, learn_transform
from .transform.objective import TransformSettings


@dataclass(frozen=True)
class Method:
    """A way to learn a model: its names, its settings, and the function that starts a run."""

    name: str
    title: str
    settings: type[Settings]
    learn: Callable[[Any, Any, SparseModel | None], Run[Learned]]
    family: type[SparseModel]
    usual_start: str | None = None  # the included model that it starts from unless told otherwise
    paired: bool = False  # it learns from groups of aligned images, with depth last
    learns_from_noise: bool = False  # it does not need clean images

    @property
    def takes_signals(self) -> bool:
        """Whether it learns from a matrix of signals, as well as from pictures."""
        return issubclass(self.settings, PatchSettings) and not self.paired

    def settings_from(self, values: dict[str, Any], start: SparseModel | None) -> Settings:
        """Makes a run's settings. Those not given are `start`'s, if this method made it."""
        made_here = start is not None and start.record.get("method") == self.name
        earlier = dict(start.record.get("settings", {})) if start and made_here else {}
        if values.keys() & {"patch_size", "colours"}:
            earlier.pop("atoms", None)
        return self.settings.create({**earlier, **values})


METHODS = {
    method.name: method
    for method in (
        Method("goal", "GOAL analysis operator", GoalSettings, learn_goal, AnalysisOperator),
        Method(
            "goal-separable",
            "GOAL, separable",
            SeparableGoalSettings,
            learn_separable_goal,
            SeparableOperator,
        ),
        Method("sedil", "SeDiL dictionary", SedilSettings, learn_sedil, Dictionary),
        Method(
            "sedil-separable",
            "SeDiL, separable",
            SeparableSedilSettings,
            learn_separable_sedil,
            Dictionary,
        ),
        Method("ksvd", "K-SVD dictionary", KsvdSettings, learn_ksvd, Dictionary),
        Method("online", "Online ℓ1 dictionary", OnlineSettings, learn_online, Dictionary),
        Method(
            "transform",
            "Overcomplete transform",
            TransformSettings,
            learn_transform,
            Transform,
            learns_from_noise=True,
        ),
        Method(
            "analysis-ksvd",
            "Analysis K-SVD",
            AnalysisKsvdSettings,
            learn_analysis_ksvd,
            AnalysisOperator,
        ),
        Method("aol", "AOL tight frame", AolSettings, learn_aol, AnalysisOperator),
        Method(
            "jid",
            "Coupled intensity and depth",
            CoupledSettings,
            learn_coupled,
            CoupledOperators,
            paired=True,
        ),
        Method(
            "cascade", "Cascade (fine-tuning)", CascadeSettings, learn_cascade, Cascade, "cascade"
        ),
        Method(
            "depth-cascade",
            "Depth cascade (fine-tuning)",
            TrainingSettings,
            learn_depth_cascade,
            Cascade,
            "cascade",
            paired=True,
        ),
    )
}
FAMILIES = {
    each.family: each
    for each in (*(m.family for m in METHODS.values()), *OPERATORS.values(), *DICTIONARIES.values())
}


def method_called(name: str) -> Method:
    """The learning method of that name, in any letter case."""
    if name.lower() not in METHODS:
        raise InputError(f"There is no method called {name!r}; there are {', '.join(METHODS)}.")
    return METHODS[name.lower()]


# The settings of all families together: what a step may be given, whichever its model is.
_TUNINGS = sorted(
    dict.fromkeys(family.tuning for family in FAMILIES.values()),
    key=lambda each: -len(each.__mro__),
)
Tuning: type[Settings] = make_dataclass("Tuning", [], bases=tuple(_TUNINGS), frozen=True)
