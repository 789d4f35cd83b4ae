"""What a push will do, from shape alone: the second paper's classifiers and study, and a model that goes further."""

from .lvq import GRLVQ, SRNG
from .model import AffordanceModel, Prediction
from .study import AffordanceStudy, study

__all__ = ["GRLVQ", "SRNG", "AffordanceModel", "AffordanceStudy", "Prediction", "study"]
