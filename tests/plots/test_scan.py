"""The picture of a whole scan, and fonts for other scripts."""

import math
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from salexp.plots import fonts
from salexp.plots.scan import Panel, scan_figure


def test_each_snp_is_drawn_at_its_place_with_its_p_value():
    chromosomes, positions = ["X", "10", "2", "2", "10", "X"], np.array([0, 900, 500, 100, 100, 0])
    p_values = np.array([0.5, 1e-9, 0.01, 0.1, 1e-3, 0.2])
    panel = Panel("alone", -np.log(p_values), -math.log(1e-5))
    (axes,) = scan_figure([panel], positions, chromosomes, {1: "rs1"}, "title", "").axes
    even, odd, level, found = axes.lines
    dots = np.vstack([even.get_xydata(), odd.get_xydata()])
    assert 10 ** -dots[np.argsort(dots[:, 0]), 1] == pytest.approx(p_values[[3, 2, 4, 1, 0, 5]])
    assert [label.get_text() for label in axes.get_xticklabels()] == ["2", "10", "X"]
    assert (level.get_ydata()[0], *found.get_ydata()) == pytest.approx((5, 9))


def test_a_font_is_found_for_what_the_house_font_lacks_or_else_that_is_said(monkeypatch, caplog):
    stix = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [str(stix), __file__])
    monkeypatch.setattr(fonts, "_families_for", fonts._families_for.__wrapped__)
    with fonts.style_for(["a\n\N{MATHEMATICAL FRAKTUR CAPITAL A}"]):
        assert matplotlib.rcParams["font.family"] == ["DejaVu Sans", "STIXGeneral"] and not caplog.text
    with fonts.style_for(["遺伝"]):
        assert "no installed font has 伝 遺" in caplog.text


def test_snps_without_a_position_stand_apart():
    panel = Panel("alone", np.array([9.0, 1, 1, 1]), 3)
    figure = scan_figure([panel], np.array([-9, 10, 500, 40]), ["1", "1", "1", "2"], {0: "a"}, "", "")
    *_, found = figure.axes[0].lines
    assert found.get_xdata()[0] > 0.9
