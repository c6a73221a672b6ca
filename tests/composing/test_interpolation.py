"""`${...}`, cell by cell."""

from datetime import date
from pathlib import Path

import pytest

import salexp


@pytest.mark.parametrize(
    ("keys", "columns", "expected"),
    [
        ("study=s.yaml", "n d", [(10, 10)]),
        ("study=s.yaml d=10,20", "n d", [(10, 10), (20, 20)]),
        ("study=s.yaml d=10..20:10 n=3", "n d", [(3, 10), (3, 20)]),
        ("n=${d} d=4,5", "n d", [(4, 4), (5, 5)]),
        ("n=${d},9 d=4,5", "n d", [(4, 4), (5, 5), (9, 4), (9, 5)]),
        ("n=${d}", "n d", [(100, 100)]),
        ("n=${k} family=table,parity d=5", "family n", [("parity", 2), ("table", 1)]),
        ("n=${d} d=${seed}0 seed=1,2", "n d seed", [(10, 10, 1), (20, 20, 2)]),
        ("+m=1,2 n=${m}5 d=${m}0", "n d", [(15, 10), (25, 20)]),
        ("n=${oc.select:d,3} d=4,5", "n d", [(4, 4), (5, 5)]),
        ("n=1..${d} d=2,3", "n d", [(1, 2), (1, 3), (2, 2), (2, 3), (3, 3)]),
        ("family=random family.seed=${seed} seed=1,2 n=3 d=4", "seed family.seed", [(1, 1), (2, 2)]),
        ("family=parity family.alphabet=2,3 n=${family.alphabet} d=4", "n family.alphabet", [(2, 2), (3, 3)]),
        ("study=parts.yaml", "part n d", [("a", 4, 4), ("a", 5, 5), ("b", 6, 6)]),
    ],
)
def test_a_key_follows_another_and_the_saved_config_reruns(shell, write, rows, keys, columns, expected):
    write("s.yaml", "n: ${d}\nd: 10\n", "parts.yaml", "n: ${d}\nparts: {a: {d: [4, 5]}, b: {d: 6}}\n")
    assert rows(columns, f"{keys} decoder=mld") == expected
    shell.table("study=out/config.yaml jobs=1", out="again")
    assert Path("again/results.csv").read_text() == Path("out/results.csv").read_text()


def test_a_member_may_refer_to_its_own_keys_and_to_the_study(write, config):
    write("conf/family/even.yaml", "name: tree\nflip: 0.4\nflip_q: ${.flip}\nseed: ${seed}\n")
    family = config("run --config-dir conf family=even family.flip=0.1,0.2 seed=7")["cases"]
    assert [(case["family"]["flip_q"], case["family"]["seed"]) for case in family] == [(0.1, 7), (0.2, 7)]


def test_other_verbs_and_python_follow_too(shell):
    assert [(own["n"], own["d"]) for own in shell.json("theory n=${d} d=10,20")] == [(10, 10), (20, 20)]
    answers = shell.json("samplesize +e=2,3 d=1e${e} target=1e-${e}")
    assert [(own["d"], own["target"]) for own in answers] == [(100, 0.01), (1000, 0.001)]
    assert salexp.theory(n="${d}", d=[10, 20]).n.tolist() == [10, 20]


def test_paths_resolve_and_names_do_not(shell, config, monkeypatch):
    monkeypatch.setenv("PLACE", "my é=(1)")
    monkeypatch.setenv("FAMILY", "parity")
    own = config("run out=${oc.env:PLACE}/${now:%Y}/${family.name}_${seed} family=${oc.env:FAMILY}")
    assert own["out"] == f"my é=(1)/{date.today().year}/parity_0"
    Path("a${b}.csv").touch()
    printed = shell(r"decode data=a${b}.csv label=${d} out=\${x} --cfg job --resolve")
    assert all(rf'{line}"' in printed for line in (r'"a\\${b}.csv', r'label: "\\${d}', r'out: "\\${x}'))


def test_cfg_resolves_only_if_asked(shell):
    assert 'n: "${d}"' in shell("run n=${d} d=5 --cfg job")
    assert "n: 5" in shell("run n=${d} d=5 --cfg job --resolve")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("n=${dd}", "'dd' not found"),
        ("d=${n}", "give n="),
        ("n=${d} regime=exponential", "give d="),
        ("n=${d} d=${n}", "cannot resolve"),
        ("out=${d} d=5,6", "changes within the sweep"),
        ("out=${oc.env:NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE"),
        ("out=${", "cannot resolve out"),
        ("n=${d} d=5 +unused=1", "unknown key"),
        ("n=${family.name}", "n=table"),
    ],
)
def test_bad_input_is_named(shell, keys, cause):
    assert cause in shell(f"run {keys}", status=2)
    assert not list(Path().iterdir())
