"""The one list of tasks. Commands, recipes, the window and `ss.apply` are made from it."""

from ..core.errors import InputError
from .deblur import Deblur
from .denoise import Denoise
from .depth.task import Depth
from .inpaint import Inpaint
from .task import Task
from .upscale import Upscale

TASKS: dict[str, type[Task]] = {
    task.name: task for task in (Denoise, Inpaint, Upscale, Deblur, Depth)
}


def task_called(name: object) -> type[Task]:
    """The task of that name, in any letter case."""
    if (task := TASKS.get(str(name).strip().lower())) is None:
        raise InputError(f"task must be one of {', '.join(TASKS)}, not {name!r}.")
    return task
