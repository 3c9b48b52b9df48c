"""What the window, the command line and Python ask for, as a table to be worked out."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...engine.core.errors import InputError
from ...files import library
from ...files.pairs import Source
from .cases import find_cases
from .presets import preset_called, preset_table
from .restoring import Named, table_of, task_called
from .tables import Table


def plan_table(
    sources: Sequence[Source],
    task: str | None,
    models: Sequence[Named] | None,
    values: Mapping[str, Any],
    table: str | None = None,
) -> Table:
    """Plans a table of a task, which is denoising unless set, or the published `table`."""
    values = {name: value for name, value in values.items() if value is not None}
    if table is None:
        kind = task_called(task or "denoise")
        models = [library.DEFAULT] if models is None else models
        return table_of(find_cases(sources, kind), kind, models, values)
    preset = preset_called(table)
    if task and task.lower() != preset.task:
        raise InputError(f"Table {table} is not one of {task}; leave the task out.")
    return preset_table(preset, sources, models, values)
