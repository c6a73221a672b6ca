"""Test which of each two decoders errs more, on the trials that both ran.

`salexp compare out=FOLDER` runs a folder's plain trials again, and writes compare.csv there. With the keys
of a cell, as in `salexp compare family=parity n=100 decoder=esd,mld`, it runs those, and needs no folder.
`difference` is the error of decoder_a less that of decoder_b, with a 95% interval and McNemar's p-value.
"""

from salexp._util.keys import read
from salexp.api import compare
from salexp.cli.config import FORMAT_KEY, parse
from salexp.cli.output import number_text, print_columns, print_json
from salexp.storage.table import rows_in

GROUPS = compare.GROUPS
KEYS = compare.KEYS | FORMAT_KEY
_UNPRINTED = ("errors_a", "errors_b", "log10_p_value")
_PRINTED_IF_VARYING = ("method", "seed")


def main(arguments: list[str]) -> None:
    command = parse(arguments)
    as_json = read(command.settings, FORMAT_KEY)["format"] == "json"
    command.settings.pop("format", None)
    frame = compare.comparison(command.settings, command.folders)
    rows = rows_in(frame)
    if as_json:
        print_json(rows)
        return
    unprinted = [*_UNPRINTED, *(name for name in _PRINTED_IF_VARYING if frame[name].nunique() == 1)]
    if (frame["status"] == "done").all():
        unprinted.append("status")
    names = [name for name in frame if name not in unprinted]
    print_columns(
        names, [[number_text(row[name], row.get(f"log10_{name}")) for name in names] for row in rows]
    )
