"""Analysis operators for each shape of atom."""

from ..colour_model import ColourModel
from ..model import SparseModel
from ..signal_model import SignalModel
from .model import AnalysisOperator


class SignalOperator(SignalModel):
    """Atoms whose responses on a signal are sparse."""

    family = "signal analysis"


class ColourOperator(ColourModel):
    """Colour atoms whose responses on a clean picture are sparse."""

    family = "colour analysis"


# By the number of an atom's axes.
OPERATORS: dict[int, type[SparseModel]] = {
    1: SignalOperator,
    2: AnalysisOperator,
    3: ColourOperator,
}
