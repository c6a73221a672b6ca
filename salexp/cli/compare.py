"""Test which of each two decoders errs more, on the trials that both ran.

`salexp compare out=FOLDER` runs a folder's plain trials again, and writes compare.csv there. With the keys
of a cell, as in `salexp compare family=parity n=100 decoder=esd,mld`, it runs those, and needs no folder.
`difference` is the error of decoder_a less that of decoder_b, with a 95% interval and McNemar's p-value.
"""

from salexp.api.compare import comparison
from salexp.cli.arguments import as_typed, settings_for
from salexp.cli.output import print_frame, taken_format, with_format
from salexp.composing.verbs import RUN

VERB = with_format(RUN)
_UNPRINTED = ("errors_a", "errors_b", "log10_p_value")
_PRINTED_IF_VARYING = ("method", "seed")


def main(arguments: list[str]) -> None:
    settings, folders, _ = settings_for(VERB, arguments)
    form = taken_format(settings)
    frame = comparison(settings, folders, command=as_typed("compare", arguments))
    unprinted = [*_UNPRINTED, *(name for name in _PRINTED_IF_VARYING if frame[name].nunique() == 1)]
    if (frame["status"] == "done").all():
        unprinted.append("status")
    print_frame(frame, [name for name in frame if name not in unprinted], form)
