"""The built-in decoders. Each also has a file under configs/decoder."""

from salexp._util.registry import by_name
from salexp.decoders.base import Decoder

DECODERS: dict[str, type[Decoder]] = by_name(
    "salexp.decoders.esd:Esd",
    "salexp.decoders.esd:SymmetricEsd",
    "salexp.decoders.tree:TreeDecoder",
    "salexp.decoders.mld:Mld",
    "salexp.decoders.bayes:Bayes",
    "salexp.decoders.marginal:Marginal",
    "salexp.decoders.greedy:Greedy",
    "salexp.decoders.stepwise:Stepwise",
)
