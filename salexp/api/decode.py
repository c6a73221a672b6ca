"""The keys of decoding one data set, which the command line and Python share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from salexp._util.parameters import Count, Names, Seed, Within
from salexp.errors import InputError
from salexp.execution.backends import cores
from salexp.planning.members import members_of
from salexp.planning.schema import AUTO, JOBS, Key
from salexp.planning.settings import Settings, read
from salexp.planning.sweep import decoder_of, with_decoder
from salexp.tables.dataset import Coding

DECODE_KEYS = {
    "k": Key(Count | None),
    "top": Key(Annotated[int, Within(1, 10_000)], 10),
    "permutations": Key(Annotated[int, Within(0, 10**7)] | Literal["auto"], AUTO),
    "rank": Key(Literal["tail", "score"], "tail"),
    "seed": Key(Seed, 0),
    "jobs": JOBS,
    "bins": Key(int, 3),
    "include": Key(Names, ()),
    "exclude": Key(Names, ()),
}


def decoding_options(settings: Settings, folders: tuple[Path, ...] = ()) -> tuple[Coding, dict[str, Any]]:
    """How to code the table, and the keywords of `decode_dataset`."""
    options = read(settings, DECODE_KEYS)
    member, *others = members_of("decoder", with_decoder(settings, "mld"), folders)
    if others:
        raise InputError("decode takes one decoder, with one value for each of its keys")
    if options["k"] is None:
        raise InputError("give k, the number of columns to find, as in k=2")
    coding = Coding(**{key: options.pop(key) for key in ("bins", "include", "exclude")})
    permutations = None if options["permutations"] == AUTO else options["permutations"]
    return coding, options | {
        "decoder": decoder_of(member),
        "jobs": cores(options["jobs"]),
        "permutations": permutations,
    }
