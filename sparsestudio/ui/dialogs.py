"""Questions and file choosers. They remember their folder, and show names as plain text."""

from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ..files.pictures.reading import READ
from ..files.pictures.register import FORMATS
from ..files.places import user_folder
from ..workflows.projects import SUFFIX

PICTURES = f"Pictures (*{' *'.join(READ)});;All files (*)"
OPENED = (*READ, SUFFIX, ".npz", ".mat", ".csv", ".toml")
DOCUMENTS = f"Pictures, projects, models and more (*{' *'.join(OPENED)});;All files (*)"
PROJECTS = f"Projects (*{SUFFIX})"
EXPORTS = ";;".join(f"{each.name} (*{' *'.join(each.suffixes)})" for each in FORMATS if each.write)
MASKS = "PNG (*.png);;TIFF (*.tif *.tiff)"
MODELS = "Models and matrices (*.npz *.npy *.mat);;All files (*)"
MODEL_EXPORTS = "Model (*.npz);;NumPy matrix (*.npy);;MATLAB matrix (*.mat)"
RECIPES = "Recipes (*.toml);;All files (*)"


def confirm(parent: QWidget, question: str, action: str) -> bool:
    """Asks a question, and says whether the user chose the action rather than Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "SparseStudio", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    accept = box.addButton(action, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is accept


def stored_settings() -> QSettings:
    """The user's settings file. All that this returns share their values."""
    return QSettings(str(user_folder() / "settings.ini"), QSettings.Format.IniFormat)


def _folder() -> str:
    return str(stored_settings().value("folder", str(Path.home())))


def choose_files(parent: QWidget, title: str, kinds: str = PICTURES) -> list[Path]:
    """Asks for files to open; none if the user cancels."""
    paths = [*map(Path, QFileDialog.getOpenFileNames(parent, title, _folder(), kinds)[0])]
    if paths:
        stored_settings().setValue("folder", str(paths[0].parent))
    return paths


def choose_documents(parent: QWidget) -> list[Path]:
    """Asks for files of any kind that a workspace takes."""
    return choose_files(parent, "Open", DOCUMENTS)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    """Asks for a folder; None if the user cancels."""
    name = QFileDialog.getExistingDirectory(parent, title, _folder())
    return Path(name) if name else None


def choose_target(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """Asks where to save: a path that the user is content to overwrite, if it exists.

    It suggests `name` in the folder that was used last, unless that is a whole path.
    """
    suffix = Path(name).suffix
    first = next((kind for kind in kinds.split(";;") if f"*{suffix.lower()}" in kind), "")
    chosen, kind = QFileDialog.getSaveFileName(
        parent, title, str(Path(_folder(), name)), kinds, first
    )
    if not chosen:
        return None
    path = typed = Path(chosen)
    ending = kind.partition("*")[2].split(" ")[0].rstrip(")") or suffix
    if not path.suffix or (kind != first and path.suffix == suffix):  # only the type was chosen
        path = path.with_suffix(ending)
    is_unasked = path != typed and path.exists()
    if is_unasked and not confirm(parent, f"{path.name} exists already.", "Replace"):
        return None
    stored_settings().setValue("folder", str(path.parent))
    return path
