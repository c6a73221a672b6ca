"""The recipes in docs/architecture.md, tried on a copy of the project."""

import re
import shutil
import subprocess
import sys

import pandas as pd

from salexp._util.resources import PACKAGE, shipped
from salexp.kernels import cache


def test_a_decoder_and_a_method_each_take_one_file_and_one_line(tmp_path, monkeypatch):
    for folder in (PACKAGE, shipped("configs")):
        shutil.copytree(folder, tmp_path / folder.name, ignore=shutil.ignore_patterns("__pycache__"))
    # A kernel's file is named by its sources, so the copy can use whatever has been compiled.
    compiled = cache.cache_folders()[0]
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "salexp")
    if compiled.is_dir():
        shutil.copytree(compiled, cache.cache_folders()[0], ignore=shutil.ignore_patterns(".*"))
    page = (shipped("docs") / "architecture.md").read_text("utf-8")
    for name, text in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(text)
    for line, name in re.findall(r"the line `(.*?)` to `(.*?)`", page):
        registry = tmp_path / "salexp" / name
        registry.write_text(registry.read_text().replace(",\n)", f",\n{line}\n)", 1))
    (tmp_path / "configs/decoder/mean_gap.yaml").write_text("name: mean_gap\npower: 1.0\n")

    keys = "decoder=mean_gap decoder.power=1,2 method=few_trials n=1,30 d=20 jobs=1 out=out"
    subprocess.run([sys.executable, "-m", "salexp", "run", *keys.split()], cwd=tmp_path, check=True)
    table = pd.read_csv(tmp_path / "out/results.csv")
    assert table.cell.nunique() == 4 and (table.trials == 50).all()
    assert (table.query("n == 1").errors > 30).all() and not table.query("n == 30").errors.any()
    assert table.upper_bound.isna().all() and (tmp_path / "out/error_rate.png").is_file()
