"""What a push will do, from shape alone: whether the object will topple, slide, or turn left or right.

`GRLVQ`, `SRNG` and `study` follow the paper that compares action-grounded with non-grounded 3-D shape features.
`AffordanceModel` goes further, with mechanics.
"""

from .lvq import GRLVQ, SRNG
from .mapping import MappedPush, affordance_map
from .model import AffordanceModel, Prediction
from .study import AffordanceStudy, study

__all__ = ["GRLVQ", "SRNG", "AffordanceModel", "AffordanceStudy", "MappedPush", "Prediction", "affordance_map", "study"]
