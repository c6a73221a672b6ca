"""The keys of `decode` that files and tables in memory share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from salexp._util.cores import JOBS, cores
from salexp._util.keys import AUTO, Key, Settings, read
from salexp._util.parameters import Count, Names, Seed, Whole, Within
from salexp.analysis.decoded import Ranking
from salexp.analysis.decoding import RANK, SEED, TOP
from salexp.errors import InputError
from salexp.planning.groups import members_of
from salexp.planning.schema import DECODER
from salexp.planning.sweep import decoder_of, with_decoder
from salexp.tables.dataset import Coding, Missing

CODING_KEYS = {
    "bins": Key(Whole, Coding.bins),
    "include": Key(Names, ()),
    "exclude": Key(Names, ()),
    "given": Key(Names, ()),
    "cut": Key(Names, ()),
    "missing": Key(Missing, Coding.missing),
    "na": Key(Names, ()),
}
SEARCH_KEYS = {
    "k": Key(Count | Literal["auto"], AUTO),
    "top": Key(Annotated[int, Within(1, 10_000)], TOP),
    "permutations": Key(Annotated[int, Within(0, 10**7)] | Literal["auto"], AUTO),
    "rank": Key(Ranking, RANK),
    "seed": Key(Seed, SEED),
    "jobs": JOBS,
}


def default_decoder(settings: Settings) -> str:
    return "stepwise" if settings.get("k", AUTO) == AUTO else "mld"


def search_options(settings: Settings, folders: tuple[Path, ...]) -> dict[str, Any]:
    """The keywords of `decode_dataset`."""
    options = read(settings, SEARCH_KEYS)
    k, permutations = (None if options[key] == AUTO else options[key] for key in ("k", "permutations"))
    member, *others = members_of(DECODER, with_decoder(settings, default_decoder(settings)), folders)
    if others:
        raise InputError("decode takes one decoder, with one value for each of its keys")
    jobs = cores(options["jobs"])
    return options | {"k": k, "decoder": decoder_of(member), "jobs": jobs, "permutations": permutations}
