"""Composition, as a user of Hydra expects it."""

from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

import salexp
from salexp._util.resources import shipped
from salexp.cli.main import VERBS
from salexp.decoders.registry import DECODERS

GLOBAL = "# @package _global_\n"
GAP = f"""{GLOBAL}defaults:
  - override /family: parity
  - override /decoder: mld
family:
  delta: 0.3
n: 7
d: 9
"""
CONF = "run --config-dir conf"


@pytest.mark.parametrize(
    "overrides",
    [
        "decoder=mld",
        "+experiment=gap",
        "+experiment=gap family=product family.alphabet=3 decoder=esd seed=4",
        "+experiment=gap +stop=quick",
        "+experiment=wide",
        "+experiment=[gap,seeded]",
        "family=weak decoder=tree regime=rescaled",
    ],
)
def test_it_composes_as_stock_hydra_does(write, config, overrides):
    write("conf/experiment/gap.yaml", GAP, "conf/stop/quick.yaml", "max_errors: 5\n")
    write("conf/experiment/wide.yaml", f"{GLOBAL}defaults: [gap, _self_]\nd: 500\nn: ${{d}}\n")
    write("conf/experiment/seeded.yaml", f"{GLOBAL}seed: 5\n")
    write("conf/family/weak.yaml", "defaults: [parity, _self_]\ndelta: 0.1\n")
    with initialize_config_dir(str(shipped("configs")), version_base="1.3"):
        stock = compose("config", [*overrides.split(), f"hydra.searchpath=[{Path('conf').resolve()}]"])
    expected = OmegaConf.to_container(stock, resolve=True)
    ours = config(f"{CONF} {overrides}")
    assert {key: ours[key] for key in expected} == expected


def test_an_experiment_runs_and_several_are_parts(write, rows):
    write("conf/experiment/gap.yaml", GAP, "conf/experiment/two.yaml", f"{GLOBAL}n: 2\nd: 4\n")
    assert rows("family decoder n d", "--config-dir conf +experiment=gap") == [("parity", "mld", 7, 9)]
    for both in ("gap,two", "glob(*)"):
        assert rows("part family n", f"--config-dir conf +experiment={both}") == [
            ("gap", "parity", 7),
            ("two", "table", 2),
        ]


@pytest.mark.parametrize("verb", ["run", "theory", "samplesize"])
def test_a_users_default_member_is_used_untyped(write, config, verb):
    write("conf/family/table.yaml", "p: [0.9, 0.1]\nq: [0.2, 0.8]\n")
    assert config(f"{verb} --config-dir conf")["family"]["p"] == [0.9, 0.1]


def test_a_verbs_own_default_decoder_is_the_users_too(write, config):
    write("conf/decoder/esd.yaml", "smoothing: 2\n", "conf/decoder/stepwise.yaml", "alpha: 0.01\n")
    assert config("theory --config-dir conf")["decoder"] == {"name": "esd", "smoothing": 2}
    assert config("decode --config-dir conf")["decoder"] == {"name": "stepwise", "alpha": 0.01}
    assert config("decode --config-dir conf k=2")["decoder"] == {"name": "mld"}


def test_the_last_file_to_choose_a_member_wins(write, config):
    write("conf/experiment/gap.yaml", GAP, "conf/base.yaml", "family: {name: tree, flip: 0.4}\nseed: 3\n")
    write("conf/mine.yaml", "defaults: [base, _self_]\nfamily: product\n")
    assert config(f"{CONF} -cn base +experiment=gap")["family"]["name"] == "parity"
    assert (own := config("run study=conf/mine.yaml"))["family"]["name"] == "product" and own["seed"] == 3


def test_a_config_yaml_counts_in_a_config_folder_but_not_beside_a_study(write, config):
    write("conf/config.yaml", "seed: 5\n", "conf/a.yaml", "n: 3\n", "conf/b.yaml", "defaults: [config]\n")
    write("c.yaml", "defaults: [config, {family: parity}, {decoder: [mld, tree]}]\n")
    seeds = [config(line)["seed"] for line in (CONF, "run study=conf/a.yaml", "run study=conf/b.yaml")]
    assert seeds == [5, 0, 5]
    assert [own["name"] for own in config("theory study=c.yaml")["decoder"]] == ["mld", "tree"]


def test_a_parameter_is_for_whichever_member_is_chosen(write, config):
    write("a.yaml", "family: {delta: 0.2}\n", "b.yaml", "family: parity\nfamily.delta: 0.2\n")
    write("c.yaml", "family.delta: 0.2\nparts: {x: {family: parity}, y: {family: tree}}\n")
    assert config("run study=a.yaml family=product")["family"]["delta"] == 0.2
    assert config("run study=a.yaml family=tree")["family"]["name"] == "tree"
    assert config("run study=b.yaml family=product")["family"]["delta"] == 0.5
    assert config("run study=c.yaml")["parts"]["x"]["family"]["delta"] == 0.2


@pytest.mark.parametrize("verb", VERBS)
def test_cfg_prints_and_does_nothing_and_refuses_unknown_keys(shell, write, config, verb):
    assert config(verb, *(["only=phase"] if verb == "figures" else []))
    assert "unknown key 'sed'" in shell(f"{verb} sed=1 --cfg job", status=2)
    assert not list(Path().iterdir())
    if verb != "figures":
        write("typo.yaml", "sed: 1\n", "same.yaml", shell(f"{verb} --cfg job"))
        assert "unknown key 'sed'" in shell(f"{verb} study=typo.yaml --cfg job", status=2)
        assert config(f"{verb} study=same.yaml") == config(verb)


@pytest.mark.parametrize(
    ("verb", "text", "key"),
    [
        ("theory", "ratio: [1, 0.1]", "ratio"),
        ("samplesize", "regime: {name: polynomial, gamma: 2}", "regime"),
        ("samplesize", "defaults: [regime: growing_k]", "regime"),
    ],
)
def test_a_key_that_changes_the_question_is_not_dropped(shell, write, verb, text, key):
    write("s.yaml", text, "plain.yaml", "ratio: 1\nregime: grid\nseed: 0\nplot: false\n")
    assert f"add ~{key}" in shell(f"{verb} study=s.yaml", status=2)
    assert shell(f"{verb} study=s.yaml ~{key}") == shell(f"{verb} study=plain.yaml") == shell(verb)


@pytest.mark.filterwarnings("error")
def test_members_that_a_study_makes_equal_are_named(write, config, caplog):
    write("conf/experiment/gap.yaml", GAP, "conf/family/weak.yaml", "defaults: [parity]\ndelta: 0.1\n")
    line = f"{CONF} +experiment=gap family=weak,parity"
    config(line)
    assert "family=weak,parity are the same, as family.delta" in caplog.text
    assert [own["delta"] for own in config(f"{line} ~family.delta")["family"]] == [0.1, 0.5]


def test_glob_picks_members(write, config):
    write("conf/decoder/soft.yaml", "name: esd\nsmoothing: 1\n")
    assert {own["name"] for own in config("run decoder=glob(*)")["decoder"]} == set(DECODERS)
    picked = config(f"{CONF} decoder=glob([esd*,s*],exclude=stepwise)")["decoder"]
    assert [(own["name"], own["smoothing"]) for own in picked] == [("esd", 0), ("esd_sym", 0), ("esd", 1)]


def test_a_deleted_key_takes_its_default(write, config, caplog):
    write("s.yaml", "family: {name: parity, delta: 0.1}\nn: 5\nstop: {max_errors: 3}\nparts: {a: {n: 6}}\n")
    part = config("run study=s.yaml ~n ~family.delta ~stop")["parts"]["a"]
    assert (part["n"], part["family"]["delta"], part["stop"]["max_errors"]) == (None, 0.5, 200)
    assert config("run study=s.yaml ~family")["parts"]["a"]["family"]["name"] == "table"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("sort(range(20,25,10),reverse=true)", 20),
        ("sort(range(30,5,-10))", [30, 20, 10]),
        ("sort(3,1)", [3, 1]),
        ("sort([3,1])", [1, 3]),
        ("shuffle(range(1,4))", [1, 2, 3]),
        ("int(choice(1.0,2.0))", [1, 2]),
        ("0_10", 10),
        ("010", 10),
    ],
)
def test_sweep_functions_give_the_right_values(config, value, expected):
    assert config(f"run n={value}")["n"] == expected


def test_hydras_own_keys_work_where_we_have_an_equivalent(write, config):
    own = config("run hydra/launcher=joblib hydra.launcher.n_jobs=3 hydra.run.dir=a=é -m")
    assert (own["jobs"], own["out"]) == (3, "a=é")
    params = "\n      n: range(1,3)\n      decoder: mld,tree"
    sweeper = f"hydra:\n  mode: MULTIRUN\n  sweep: {{dir: x}}\n  sweeper:\n    params:{params}\n"
    write("s.yaml", f"defaults:\n  - override hydra/launcher: joblib\n{sweeper}")
    own = config("run study=s.yaml")
    assert (own["n"], len(own["decoder"]), own["out"]) == ([1, 2], 2, "x")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("n=range(1,5,0)", "step of 0"),
        ("n=range(0.5,5,0.0)", "step of 0"),
        ("n=range(1,1e12)", "past the limit"),
        ("n=range(5,1)", "no values"),
        ("n=interval(1,5)", "has no steps"),
        ("n=glob(*)", "n is none"),
        ("n=wave(1)", "wave"),
        ("decoder=glob(x*)", "x*"),
        ("~sed", "Did you mean seed"),
        ("~n=5", "write ~n"),
        ("~n n=5", "both given and deleted"),
        ("--resolve", "--cfg job"),
        ("--cfg n=5", "followed by job"),
        ("hydra/launcher=submitit_slurm", "shard="),
        ("hydra/sweeper=optuna", "samplesize"),
        ("hydra.job.chdir=true", "out="),
        ("+experiment=gaps", "gap"),
        ("experiment=gap", "+experiment=gap"),
        ("+experiment=bare", "@package _global_"),
        ("+experiment=gap,away", "differ in out"),
        ("+experiment=loop", "includes itself"),
        ("family=wide", "sets d"),
        ("study=needy", "leaves n as ???"),
        ("family=needy", "needs family.delta"),
        ("study=octal", "line 1: YAML would misread 0_10"),
        ("study=twice", "line 2: n is given twice"),
        ("study=lost", "pairity"),
        ("study=nested", "list it in `defaults`"),
        ("study=cases", "out cannot differ"),
    ],
)
def test_bad_input_is_named(shell, write, line, cause):
    write("conf/experiment/gap.yaml", GAP, "conf/experiment/bare.yaml", "n: 5\n")
    write("conf/experiment/away.yaml", f"{GLOBAL}out: x\n", "conf/experiment/loop.yaml", "defaults: [loop]\n")
    write("conf/family/wide.yaml", f"{GLOBAL}family: {{name: parity}}\nd: 5\n")
    write("conf/needy.yaml", "n: ???\n", "conf/family/needy.yaml", "name: parity\ndelta: ???\n")
    write("conf/octal.yaml", "n: 0_10\n", "conf/twice.yaml", "n: 1\nn: 2\n")
    write("conf/lost.yaml", "defaults: [family: pairity]\n", "conf/cases.yaml", "cases: [out: a, out: b]\n")
    write("conf/nested.yaml", "study: octal\n")
    assert cause in shell(f"{CONF} {line}", status=2)
    assert not Path("results").exists()


def test_python_takes_a_study_even_inside_a_hydra_application(write):
    write("s.yaml", "defaults: [family: parity]\nd: 6\nn: ${d}\ndecoder: mld\n")
    with initialize_config_dir(str(shipped("configs")), version_base="1.3"):
        frame = salexp.run(study="s.yaml", d=[5, 7], stop={"max_trials": 3}, bounds=False)
    assert frame[["family", "n", "d"]].to_numpy().tolist() == [["parity", 5, 5], ["parity", 7, 7]]
    assert not Path("results").exists()
