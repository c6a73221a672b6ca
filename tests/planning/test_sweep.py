import ast
import inspect
import math

import pytest
import yaml

from salexp._util.parameters import Real, Whole
from salexp._util.resources import shipped
from salexp.composing.verbs import RUN_GROUPS as GROUPS
from salexp.errors import InputError
from salexp.planning.groups import keywords_of
from salexp.planning.sweep import cells_of
from salexp.planning.values import values_of


def sizes(**settings):
    return [(c.n, c.model.d, c.model.k) for c in cells_of({"decoder": "mld", **settings})]


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("50..400:50", Whole, [50, 100, 150, 200, 250, 300, 350, 400]),
        ("10..1e4:log7", Whole, [10, 32, 100, 316, 1000, 3162, 10000]),
        ("1..3,10", Whole, [1, 2, 3, 10]),
        ("0.1..0.3:0.1", Real, [0.1, 0.2, 0.3]),
        (1e30, Whole, [10**30]),
        ([2, 2.0, "2"], Whole, [2]),
    ],
)
def test_values(text, kind, values):
    assert values_of("key", text, kind) == values


@pytest.mark.parametrize(
    "text", ["5..1", "1..5:0", "1..1e9", "0..9:log3", "2.5", "many", [], float("nan"), True]
)
def test_bad_values(text):
    with pytest.raises(InputError, match="key"):
        values_of("key", text, Whole)


def test_regimes_follow_their_formulas():
    ns = [20, 57, 200]
    assert sizes(n=ns, d=7, k=2) == [(n, 7, 2) for n in ns]
    assert sizes(regime={"name": "exponential", "rate": 0.06}, n=ns) == [
        (n, round(math.exp(0.06 * n)), 1) for n in ns
    ]
    assert sizes(regime={"name": "polynomial", "gamma": 1.5}, n=ns) == [(n, round(n**1.5), 1) for n in ns]
    rescaled = sizes(regime={"name": "rescaled", "theta": [2, 7.5]}, d=102, k=2)
    assert rescaled == [(round(theta * 2 * math.log(50)), 102, 2) for theta in (2, 7.5)]
    for n, _, k in sizes(regime={"name": "growing_k", "epsilon": 0.5}, n=[17, 256, 257, 5000], d=9):
        assert 16**k < n <= 16 ** (k + 1)


def test_a_point_too_large_to_simulate_names_a_way_out():
    study = {"regime": {"name": "exponential", "rate": 1}, "n": [5, 200]}
    with pytest.raises(InputError, match=r"(?s)method=exact.*n=200"):
        sizes(**study)
    assert sizes(**study, method="exact")[1][1] == pytest.approx(math.exp(200))


def test_a_parameter_applies_to_the_members_that_have_it():
    assert len(cells_of({"decoder": "esd,mld", "decoder.smoothing": [0, 1], "n": 5})) == 3
    with pytest.raises(InputError, match=r"decoder\.smoothing"):
        cells_of({"decoder": "mld", "decoder.smoothing": 1})


def test_every_bad_point_is_named():
    with pytest.raises(InputError) as raised:
        cells_of({"n": [0, -1, 5], "d": [2, 9], "k": [1, 3]})
    for cause in ("n=0 must be at least 1", "n=-1 must", "k=3 is more than d=2"):
        assert cause in str(raised.value)


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.name)
def test_defaults_are_in_the_config_files_and_not_in_the_code(group):
    folder = shipped("configs") / group.name
    assert {path.stem for path in folder.iterdir()} == group.members.keys()
    for name, member in group.members.items():
        keys = keywords_of(member).keys()
        assert yaml.safe_load((folder / f"{name}.yaml").read_bytes()).keys() == {"name", *keys}
        (node,) = ast.parse(inspect.getsource(member)).body
        if isinstance(node, ast.FunctionDef):
            assert not any(node.args.kw_defaults)
        else:
            assert not [
                own
                for own in node.body
                if isinstance(own, ast.AnnAssign) and own.value and own.target.id in keys
            ]


def test_the_reference_page_has_every_key():
    from salexp.cli import decode, merge, replay, run, samplesize

    page = "".join((shipped("docs") / name).read_text("utf-8") for name in ("keys.md", "plots.md"))
    keys = [key for verb in (run, decode, merge, replay, samplesize) for key in verb.VERB.keys]
    for members in (group.members for group in GROUPS):
        keys += [*members, *(key for function in members.values() for key in keywords_of(function))]
    assert [key for key in keys if f"`{key}`" not in page and f"`{key}=" not in page] == []
