"""The registers of learning methods and model families. The window and commands are made from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .analysis import AnalysisOperator
from .cascade.learning import CascadeSettings, learn_cascade
from .cascade.model import Cascade
from .errors import InputError
from .goal import GoalSettings, learn_goal
from .image import Image
from .model import Learned, Model
from .runs import Run
from .settings import Settings


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    settings: type[Settings]
    learn: Callable[[Sequence[Image], Any, Model | None], Run[Learned]]
    family: type[Model]
    usual_start: str | None = None  # the included model that it starts from unless told otherwise

    def settings_from(self, values: dict[str, Any], start: Model | None) -> Settings:
        """What is not given is taken from the model to continue from, if this method made it."""
        made_here = start is not None and start.record.get("method") == self.name
        earlier = dict(start.record.get("settings", {})) if start and made_here else {}
        if "patch_size" in values:
            earlier.pop("atoms", None)
        return self.settings.create({**earlier, **values})


METHODS = {
    method.name: method
    for method in (
        Method("goal", "GOAL analysis operator", GoalSettings, learn_goal, AnalysisOperator),
        Method(
            "cascade", "Cascade (fine-tuning)", CascadeSettings, learn_cascade, Cascade, "cascade"
        ),
    )
}
FAMILIES = {method.family.family: method.family for method in METHODS.values()}


def method_called(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(f"There is no method called {name!r}; there are {', '.join(METHODS)}.")
    return METHODS[name.lower()]
