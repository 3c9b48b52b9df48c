"""Keeping a model: in the user's library, or as a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QInputDialog, QWidget

from ..engine.core.errors import InputError
from ..engine.models.model import SparseModel
from ..files import library
from ..files.models import save_model
from . import dialogs
from .session import Session


def keep_in_library(
    parent: QWidget, session: Session, model: SparseModel, then: Callable[[], object] = lambda: None
) -> None:
    """Asks for a name, and saves the model in the user's library."""
    taken, method = library.names(), model.record.get("method", "model")
    usual = next(
        name for n in range(1, len(taken) + 2) if (name := f"my {method} {n}") not in taken
    )
    name, is_accepted = QInputDialog.getText(
        parent, "Save model", "Its name in your library:", text=usual
    )
    if not is_accepted:
        return
    try:
        path = library.path_for(name.strip())
    except InputError as error:
        session.fail(str(error))
        return
    if not path.exists() or dialogs.confirm(
        parent, f"There is a model called {path.stem} already.", "Replace"
    ):
        _store(session, model, path, path.stem, then)


def keep_as_file(
    parent: QWidget, session: Session, model: SparseModel, then: Callable[[], object] = lambda: None
) -> None:
    """Asks for a path, and saves the model or its matrix there."""
    name = f"{model.record.get('method', 'model')}.npz"
    if path := dialogs.choose_target(parent, "Save the model", name, dialogs.MODEL_EXPORTS):
        _store(session, model, path, str(path), then)


def _store(
    session: Session, model: SparseModel, path: Path, name: str, then: Callable[[], object]
) -> None:
    def stored(_: None) -> None:
        if path.suffix.lower() in (".npy", ".mat"):
            session.tell(f"Saved the atoms as the rows of {path.name}.")
            return
        then()
        session.saved_model, suits = name, session.choices.adopt(name, model)
        session.models_changed.emit()
        session.model_chosen.emit(name)
        remark = (
            "It is now the model in Restore" if suits else "It does not suit the task in Restore"
        )
        session.tell(f"Saved {path.stem}. {remark}.")

    session.in_background("Saving", lambda: save_model(model, path), stored)
