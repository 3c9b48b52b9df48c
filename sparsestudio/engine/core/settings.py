"""Settings are declared once; sliders, flags and validation are all made from the declaration."""

import difflib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

from .errors import InputError


@dataclass(frozen=True)
class Spec:
    """How one setting is named, bounded and shown."""

    label: str
    help: str
    span: tuple[float, float] = (0, 1)  # what a slider covers
    limits: tuple[float, float] | None = None  # what is accepted, where that is more than the span
    symbol: str = ""
    log: bool = False
    whole: bool = False
    choices: tuple[str, ...] = ()
    live: bool = True  # False: a running optimisation cannot follow a change

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value that is accepted."""
        return self.limits or self.span

    def checked(self, name: str, value: Any) -> Any:
        """The value in the setting's own type. Raises an error that names it, if it is invalid."""
        if self.choices:
            if not isinstance(value, str) or value.lower() not in self.choices:
                raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}.")
            return value.lower()
        low, high = self.bounds
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and low <= value <= high and math.isfinite(value)):
            allowed = f"from {low:g} to {high:g}" if math.isfinite(high) else f"of {low:g} or more"
            raise InputError(f"{name} must be a number {allowed}, not {value!r}.")
        if self.whole and value != int(value):
            raise InputError(f"{name} must be a whole number, not {value!r}.")
        return int(value) if self.whole else float(value)


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    """A field of a `Settings` class. A default of None means "chosen from the data or model"."""
    return field(default=default, metadata={"spec": Spec(label, help, **details)})


def restated(owner: type[Settings], name: str, default: Any, **changes: Any) -> Any:
    """A field that repeats a setting of another class, with its own default and any `changes`."""
    return field(default=default, metadata={"spec": replace(owner.specs()[name], **changes)})


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    """Refuses a setting that is not known, and suggests a name for a misspelt one."""
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}."
            raise InputError(f"There is no setting called {name!r}; {hint}")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of frozen dataclasses whose fields are made by `setting`, and checked by it."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            value = getattr(self, name)
            if value is not None or self.default(name) is not None:
                object.__setattr__(self, name, spec.checked(name, value))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """The declaration of each setting, by name."""
        return {item.name: item.metadata["spec"] for item in fields(cls) if item.metadata}

    @classmethod
    def default(cls, name: str) -> Any:
        """The value that a setting has unless it is given."""
        return cls.__dataclass_fields__[name].default

    @classmethod
    def create(cls, values: Mapping[str, Any], others: Iterable[str] = ()) -> Self:
        """Makes settings from names that a user typed, and suggests a name for a misspelt one.

        `others` are further names to suggest.
        """
        check_names(values, [*(item.name for item in fields(cls)), *others])
        return cls(**values)

    def values(self) -> dict[str, Any]:
        """The value of each setting, by name."""
        return {name: getattr(self, name) for name in self.specs()}

    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {name: value for name, value in self.values().items() if value != self.default(name)}
