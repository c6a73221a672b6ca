"""Find the k columns that tell two classes apart in your own table.

Give data=FILE with label=COLUMN, or p=FILE q=FILE with one class in each: CSV or TSV, gzipped or not, or
PLINK's .raw. The decoder is mld unless given. The ranking and a picture of the best table go under `out`.
"""

from typing import Any

from salexp.api.decode import GROUPS, DecodedFiles, decode_files
from salexp.api.decode import KEYS as DECODE_KEYS
from salexp.cli.config import FORMAT_KEY, parse_for
from salexp.cli.output import print_json

KEYS = DECODE_KEYS | FORMAT_KEY


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    found = decode_files(command.settings, command.folders)
    if command.as_json:
        print_json(_content(found))
    else:
        _print_text(found)


def _content(found: DecodedFiles) -> dict[str, Any]:
    best, data, decoder = found
    content = {key: value for key, value in vars(best).items() if key != "columns"}
    content["runners_up"] = [{"subset": subset, "score": score} for subset, score in best.runners_up]
    sizes = {"n_p": len(data.p), "n_q": len(data.q), "d": len(data.names), "k": len(best.subset)}
    return {**content, "decoder": decoder.name, "classes": data.classes, **sizes}


def _print_text(found: DecodedFiles) -> None:
    best, data, decoder = found
    print(f"best set  {', '.join(best.subset)}")
    print(f"score     {best.score:.10g} nats ({decoder.name})")
    if best.ties:
        print(
            "ties     ", "1 (unique)" if best.ties == 1 else f"{best.ties} sets share first place; seed picks"
        )
    if best.permutations:
        whose = "the best of all sets" if best.ties else f"the set that {decoder.name} picks"
        print(f"p-value   {best.p_value:.3g} for {whose}, from {best.permutations} permutations")
    print(f"rows      {len(data.p)} of {data.classes[0]} (P) and {len(data.q)} of {data.classes[1]} (Q)")
    print(f"columns   {len(data.names)} candidates")
    if best.runners_up:
        print("\nrunners-up")
    for rank, (subset, score) in enumerate(best.runners_up, 2):
        print(f"{rank:>4}  {score:<12.6g}  {', '.join(subset)}")
