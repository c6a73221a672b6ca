"""Approximate rows and thresholds, on tables that are made or altered by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection

import salexp
from salexp import plot
from tests.plots.test_drawing import arranged, assert_nothing_is_clipped, table, words

LAWS = {"family__p": [0.8, 0.2], "family__q": [0.3, 0.7]}
RATE = 0.26501  # 2·JS of those laws


def approximated(exact):
    bounds = {"ci_low": exact.p_error / 3, "ci_high": np.minimum(2 * exact.p_error, 1)}
    empty = dict.fromkeys(["log10_ci_low", "log10_ci_high", "mean_overlap"], np.nan)
    return exact.assign(method="conditional", status="approximate", trials=1000, **bounds, **empty)


@pytest.fixture(scope="module")
def lines():
    return approximated(table(n=[10, 20, 40, 80], d=[100, 10**6], **LAWS))


@pytest.fixture(scope="module")
def points():
    return table(method="plain", n=[10, 30], d=100, stop__max_trials=500, **LAWS)


def upright(axes):
    return sorted(line.get_xdata()[0] for line in axes.lines if list(line.get_ydata()) == [0, 1])


def test_an_approximation_has_a_band_and_no_interval(lines):
    figure = plot(lines, where="d=100", bounds="none")
    (band,) = (found for found in figure.axes[0].collections if isinstance(found, PolyCollection))
    own = lines.query("d == 100")
    edges = np.unique(band.get_paths()[0].vertices[:, 1])
    assert edges == pytest.approx(np.unique([own.ci_low, own.ci_high]), abs=0, rel=1e-12)
    assert all(word in words(figure) for word in ("approximate", "true lower and upper bounds"))
    assert "95%" not in words(figure)
    assert_nothing_is_clipped(figure)


@pytest.mark.parametrize("y", ["error", "linear", "slope", "overlap"])
def test_a_lower_bound_of_zero_does_not_stretch_the_axis(lines, y):
    def span(frame):
        axes = plot(frame, y=y, bounds="none").axes[0]
        return np.ptp(axes.yaxis.get_transform().transform(np.array(axes.get_ylim())))

    assert span(lines.assign(ci_low=0.0)) <= 1.01 * span(lines)


def test_simulated_points_lie_on_their_approximation(lines, points):
    figure = plot(pd.concat([lines, points]), bounds="none")
    (axes,) = figure.axes
    line, dots, other = axes.lines
    assert line.get_color() == dots.get_color() != other.get_color()
    assert (line.get_linestyle(), dots.get_linestyle()) == ("-", "None")
    assert all(dots.get_markevery()) and not any(line.get_markevery() + other.get_markevery())
    assert all(word in words(figure) for word in ("method = plain", "95% interval", "an approximation"))


def test_methods_share_a_colour_only_on_one_problem_and_by_default(lines, points):
    apart = arranged(pd.concat([lines.query("d > 100"), points]))
    assert (apart.hue, apart.overlay) == (("d",), ())
    asked = arranged(pd.concat([lines, points]), hue="method")
    assert (asked.hue, asked.panel, asked.overlay) == (("method",), ("d",), ())


def test_a_phase_diagram_says_which_panel_is_approximate(lines):
    figure = plot(pd.concat([lines, lines.assign(method="plain", status="done")]), x="n", y="d")
    assert [axes.get_title() for axes in figure.axes[:2]] == ["conditional, approximate", "plain"]
    assert "up to 6 times apart" in words(figure)


def test_thresholds_stand_at_their_n(lines):
    figure = plot(lines, where="d=100", bounds="transition,g2")
    expected = [math.log(100) / RATE, math.log(99) / lines.exponent[0]]
    assert upright(figure.axes[0]) == pytest.approx(expected, rel=1e-4)
    assert "the transition: n = 17" in words(figure)


def test_the_transition_is_found_along_any_axis(lines):
    (d,) = upright(plot(lines, x="d", where="n=40", bounds="transition").axes[0])
    assert math.log(d) == pytest.approx(40 * RATE, rel=1e-4)
    rescaled = table(regime="rescaled", regime__theta=[2, 3, 5], d=10**9, **LAWS)
    assert upright(plot(rescaled, bounds="transition").axes[0]) == pytest.approx([1 / RATE], rel=1e-4)
    (boundary,) = plot(lines, x="n", y="d", bounds="transition").axes[0].lines
    assert boundary.get_xdata() == pytest.approx(np.log([100, 1e6]) / RATE, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"transition_sharp": False}, "only sufficient"),
        ({"transition_n": 5000.0}, "n = 5000; off the axis"),
        ({"transition_n": np.nan}, "none known"),
    ],
)
def test_the_legend_qualifies_the_transition(lines, change, note):
    assert note in words(plot(lines.assign(**change), bounds="transition"))


def test_n_is_rows_per_class_only_where_the_classes_are_equal():
    for ratio, title in ((1, "n (rows per class)"), (2, "n (rows from P)")):
        frame = salexp.run(n=[3, 5, 7], ratio=ratio, decoder="mld", method="exact", jobs=1)
        assert salexp.plot(frame).axes[0].get_xlabel() == title
