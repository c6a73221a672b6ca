"""Real logarithmic axes, the user's own axes, colours and headings."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from salexp import plot
from salexp.api import plot as plot_verb
from salexp.errors import InputError
from tests.plots.test_drawing import curves, table, words


@pytest.fixture(scope="module")
def sweep():
    return table(n=[4, 8, 16], d=[10, 100], decoder="esd,mld")


def product(delta, **keys):
    return table(family="product", family__delta=delta, k=1, **{"n": [5, 9, 20]} | keys)


def falling_to(sweep, exponent):
    logs = np.array([-1, -2, exponent], float)
    columns = dict.fromkeys(["log10_p_error", "log10_ci_low", "log10_ci_high"], logs)
    return sweep.query("d == 10 and decoder == 'mld'").assign(**columns)


def colours(figure):
    return {line.get_label(): line.get_color() for axes in figure.axes for line in curves(axes)}


@pytest.mark.parametrize("exponent", [-3, -300, -319])
def test_a_probability_is_drawn_at_itself(sweep, exponent):
    figure = plot(falling_to(sweep, exponent))
    (axes,) = figure.axes
    figure.canvas.draw()
    assert axes.get_yscale() == "log" and 0 < axes.get_ylim()[0] < 10.0**exponent
    assert np.log10(curves(axes)[0].get_ydata()) == pytest.approx([-1, -2, exponent])


def test_a_bound_that_leaves_the_floats_keeps_its_slope(sweep):
    rows = falling_to(sweep, -200).assign(log10_theorem3_bound=[0, 0, -800])
    x, y = plot(rows, bounds="theorem3").axes[0].lines[-1].get_data()
    assert np.interp(10, x, np.log10(y)) == pytest.approx(-200)


@pytest.mark.parametrize("view", [{"x": "d"}, {"x": "d", "y": "n"}, {"x": "n", "y": "d"}])
def test_d_is_drawn_at_itself_up_to_the_largest(sweep, view):
    figure = plot(sweep.assign(d=np.where(sweep.d > 10, 1e307, 10)), where="decoder=mld", **view)
    figure.canvas.draw()
    axis = figure.axes[0].xaxis if view["x"] == "d" else figure.axes[0].yaxis
    low, high = axis.get_view_interval()
    assert axis.get_scale() == "log" and 0 < low < 10 and 1e307 < high < np.inf


def test_one_axes_takes_every_curve_and_several_a_panel_each(sweep):
    figure = Figure()
    one, *two = figure.subplots(1, 3)
    assert plot(sweep, ax=one) is figure is plot(sweep, ax=two, panel="d")
    assert [len(curves(axes)) for axes in figure.axes] == [4, 2, 2]
    assert [axes.get_title()[-3:].strip("=\xa0") for axes in two] == ["10", "100"]
    for keys in ({"ax": one, "panel": "d"}, {"ax": figure}, {"ax": one, "width": 3}):
        with pytest.raises(InputError, match=r"\bax\b"):
            plot(sweep, **keys)


def test_a_second_plot_on_the_axes_leaves_the_first_in_sight_and_named(sweep):
    axes = Figure().subplots()
    plot(falling_to(sweep, -30), ax=axes)
    plot(sweep, where="d=100,decoder=esd", ax=axes)
    assert axes.get_ylim()[0] < 1e-30 and not axes.get_title()
    assert all(word in words(axes.get_legend()) for word in ("= mld", "= esd", "d = 10,", "d = 100"))
    with pytest.raises(InputError, match="too small for a float"):
        plot(falling_to(sweep, -400), ax=axes)


def test_a_decoder_keeps_its_colour(sweep):
    frame = pd.concat([sweep, sweep.query("decoder == 'mld'").assign(decoder="mine")]).query("d == 10")
    together = colours(plot(frame))
    assert len(set(together.values())) == 3
    for name, colour in together.items():
        assert list(colours(plot(frame, where={"decoder": name})).values()) == [colour]
    panels = plot(frame, panel="decoder").axes
    assert [curves(axes)[0].get_color() for axes in panels] == list(together.values())
    assert {c for label, c in colours(plot(sweep, panel="none")).items() if "mld" in label} == {
        together["mld"]
    }


def test_a_note_on_a_vacuous_bound_takes_one_line(sweep):
    notes = [text.get_text() for text in plot(sweep, panel="none", width=3.4).legends[1].texts]
    assert any("vacuous" in note for note in notes) and not any("\n" in note for note in notes)


def test_a_heading_names_a_fixed_parameter_only_for_its_own_rows():
    first, second = product(0.3), product(0.4, n=[30, 40, 50])
    assert "family.delta" not in first
    assert "family = product, δ = 0.3, decoder" in words(plot(first[1:]))
    appended = pd.concat([first, second])
    assert "δ" not in words(plot(appended))
    appended.attrs = first.attrs
    assert "δ" not in words(plot(appended))
    assert "δ" not in words(plot(pd.read_csv(io.StringIO(first.to_csv(index=False)))))
    assert "δ = 0.7" in words(plot(first.assign(**{"family.delta": 0.7})))


def test_headings_on_the_command_line(shell, monkeypatch):
    drawn = []
    monkeypatch.setattr(plot_verb, "render", lambda figure: drawn.append(figure) or {})
    common = "method=exact n=5,9,20 jobs=1"
    shell(f"run family=product family.delta=0.3 k=1 decoder=mld {common} out=a")
    shell("plot out=a")
    shell("plot out=a all=true")
    assert ["δ = 0.3" in words(figure) for figure in drawn] == [True] * 3
    shell("run family=parity decoder=esd n=5,9,20 d=5 stop.max_trials=9 jobs=1 plot=false out=b")
    shell("merge from=a,b out=c")
    titles = [" ".join(axes.get_title().split()) for axes in drawn[-1].axes]
    assert titles == ["parity, δ = 0.5, esd, k = 2, d = 5", "product, δ = 0.3, mld, k = 1, d = 100"]
