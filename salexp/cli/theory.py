"""Print what the theory says: divergences, assumptions, exponents, thresholds, bounds and a verdict.

The decoder is esd unless given. Give n for the bounds and the verdict. Keys sweep as in `salexp run`;
B is then the least exponent over the sweep, and JSON is a list.
"""

from salexp._util.parameters import show
from salexp.bounds.report import describe, report
from salexp.cli.config import parse_for
from salexp.cli.output import print_json
from salexp.errors import InputError
from salexp.planning.schema import CELL_KEYS, FORMAT
from salexp.planning.settings import read
from salexp.planning.sweep import Problems, Sweep, decoder_of, point_at, with_decoder
from salexp.storage.table import telling

GROUPS = ("family", "regime", "decoder")
KEYS = {key: CELL_KEYS[key] for key in ("n", "d", "k")} | {"format": FORMAT}


def main(arguments: list[str]) -> None:
    command = parse_for(arguments, KEYS, GROUPS)
    form = read(command.settings, {"format": FORMAT})["format"]
    sweep, problems, points = Sweep.of(with_decoder(command.settings, "esd"), command.folders), Problems(), []
    for curve in sweep.curves():
        for n in sweep.sizes(curve):
            try:
                if n is None and curve.regime.name not in ("grid", "rescaled"):
                    raise InputError(f"regime={curve.regime.name} needs n")
                rows, model, settings = point_at(curve, 1 if n is None else n)
                points.append((n and rows, model, settings | {"n": n and rows}))
            except InputError as error:
                problems.add(error, curve, n)
    problems.raise_any()

    answers = []
    for member in sweep.decoders:
        decoder = decoder_of(member)
        least: dict[str, float] = {}
        for _, model, settings in points:
            if (exponent := report(model, None, decoder.kind, decoder.smoothing)["exponent"]) is not None:
                least[_family(settings)] = min(exponent, least.get(_family(settings), exponent))
        for n, model, settings in points:
            found = report(model, n, decoder.kind, decoder.smoothing, B=least.get(_family(settings)))
            answers.append(({k: v for k, v in settings.items() if k.startswith(("family", "regime"))}, found))
    if form == "json":
        merged = [names | found for names, found in answers]
        print_json(merged if len(merged) > 1 else merged[0])
        return
    keys = ["family", *telling([names for names, _ in answers])]
    titles = (" ".join(f"{key}={show(names[key])}" for key in keys if key in names) for names, _ in answers)
    print(
        "\n\n".join(f"{title} {describe(found)}" for title, (_, found) in zip(titles, answers, strict=True))
    )


def _family(settings: dict[str, object]) -> str:
    return repr([item for item in settings.items() if item[0].startswith("family")])
