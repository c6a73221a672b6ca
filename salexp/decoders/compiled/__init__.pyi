from . import baselines as baselines
from . import exhaustive as exhaustive
from . import leaders as leaders
from . import scores as scores
from . import stepwise as stepwise
from . import tree as tree
from .exhaustive import Packed as Packed
from .scores import Score as Score
