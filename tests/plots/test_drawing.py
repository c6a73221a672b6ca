import itertools
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import salexp
from salexp import plot
from salexp.cli.main import call
from salexp.errors import InputError
from salexp.plots.arrangement import arrange
from salexp.plots.contingency import contingency_figure
from salexp.plots.drawing import check_views, draw_parts, render
from salexp.plots.view import View
from salexp.storage.columns import NAMES


def table(**keys):
    settings = {key.replace("__", "."): value for key, value in keys.items()}
    return salexp.run({"out": None, "jobs": 1, "method": "exact", "decoder": "mld"} | settings)


def arranged(frame, **view):
    return arrange(frame, View.of({f"view.{key}": value for key, value in view.items()}))


def words(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def curves(axes):
    return [line for line in axes.lines if line.get_linestyle() == "-"]


def assert_nothing_is_clipped(figure):
    figure.canvas.draw()
    inches = figure.get_tightbbox()
    assert min(inches.x0, inches.y0) >= 0
    assert inches.x1 <= figure.get_figwidth() and inches.y1 <= figure.get_figheight()


def visible_ticks(axis):
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for place, label in labels if low <= place <= high]


def assert_nothing_overlaps(figure):
    """Neither the text, legends and panels with their labels, nor the ticks of one axis."""
    figure.canvas.draw()
    groups = [[*figure.texts, *figure.legends, *figure.axes]]
    groups += [visible_ticks(axis) for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]
    for artists in groups:
        boxes = {artist: artist.get_tightbbox() for artist in artists}
        for one, other in itertools.combinations(artists, 2):
            assert not boxes[one].overlaps(boxes[other]), (one, other)


@pytest.fixture(scope="module")
def sweep():
    return table(n="1..24", d=[10, 100], decoder="esd,mld")


@pytest.fixture(scope="module")
def crowded():
    return table(n="2..14:4", d="10..1e12:log12", decoder="esd,mld")


def test_curves_are_the_tables_values(sweep):
    (axes,) = plot(sweep, where="d=100").axes
    for line, decoder in zip(curves(axes), ("esd", "mld"), strict=True):
        rows = sweep[(sweep.d == 100) & (sweep.decoder == decoder)]
        assert line.get_xydata() == pytest.approx(np.column_stack([rows.n, rows.p_error]), abs=0, rel=1e-9)


@pytest.mark.parametrize(
    ("keys", "x", "y", "hue"),
    [
        ({"n": 8, "d": [10, 100, 1000]}, "d", "error", ()),
        ({"n": 8, "ratio": [0.5, 1, 2]}, "ratio", "error", ()),
        ({"n": 8, "decoder": "esd,mld"}, "decoder", "error", ()),
        ({"n": 8, "family": "product", "k": 1, "family__delta": [0.2, 0.4]}, "family.delta", "error", ()),
        ({"n": "4..9", "regime": "polynomial"}, "n", "error", ()),
        ({"n": "4..9", "regime": "exponential", "regime__rate": [0.5, 1]}, "n", "error", ("regime.rate",)),
        ({"n": "4..9", "regime": "exponential", "regime__rate": "1..5"}, "n", "regime.rate", ()),
        ({"regime": "rescaled", "regime__theta": "1..3", "d": [10, 1000]}, "theta", "error", ("d",)),
        ({"regime": "rescaled", "n": "4..6", "d": [10, 1000]}, "theta", "error", ("d",)),
        ({"d": [10, 10**6]}, "n", "error", ("d",)),
        ({"n": "2..8", "d": "10..1e5:log5"}, "n", "d", ()),
    ],
)
def test_the_axes_are_what_was_swept(keys, x, y, hue):
    frame = table(**keys)
    found = arranged(frame)
    assert (found.x, found.y, found.hue, found.panel) == (x, y, hue, ())
    assert_nothing_is_clipped(plot(frame, width=3.4))


@pytest.mark.parametrize(
    "view", [{}, {"hue": "d"}, {"panel": "none"}, {"hue": "none"}, {"hue": "k", "panel": "d"}]
)
def test_rows_that_differ_are_never_joined(sweep, view):
    frame = pd.concat([sweep.assign(**{"family.own": own}) for own in ("a", None)])
    lines = [line for axes in plot(frame, **view).axes for line in curves(axes)]
    assert [list(line.get_xdata()) for line in lines] == [list(range(1, 25))] * 8


def test_the_axis_reaches_below_the_smallest_float():
    frame = table(n=[100, 900], d=10)
    assert frame.p_error.min() == 0
    figure = plot(frame)
    assert figure.axes[0].get_ylim()[0] < frame.log10_p_error.min() < -330
    assert "never errs" not in words(figure)


def test_the_legend_says_where_a_vacuous_bound_bites(sweep):
    rows = sweep[(sweep.d == 100) & (sweep.decoder == "mld")]
    first, last = rows.n[rows.theorem3_bound < 1].min(), rows.n[rows.theorem5_bound > 0].max()
    text = words(plot(rows, where=[f"n>{last}", f"n<{first}"])) + " "
    assert f"upper bound: vacuous at n < {first} " in text
    assert f"lower bound: vacuous at n > {last} " in text


def test_the_printed_form_is_marked_only_where_it_is_not_guaranteed(sweep):
    assert "not guaranteed" in words(plot(table(family="sparse", d=10**100, n=[5, 10])))
    assert "not guaranteed" not in words(plot(sweep, bounds="printed"))


def test_a_cell_without_errors_is_an_upper_limit():
    frame = table(method="plain", n=[60, 80], stop__max_trials=64)
    figure = plot(frame)
    (limits,) = [line for line in figure.axes[0].lines if line.get_marker() == "v"]
    assert limits.get_ydata() == pytest.approx(frame.ci_high)
    assert "upper limit" in words(figure)


@pytest.mark.parametrize("view", [{}, {"kind": "phase"}, {"y": "slope"}, {"y": "linear"}, {"y": "overlap"}])
def test_unfinished_rows_are_marked(sweep, view):
    frame = sweep.copy()
    frame.loc[[2, 5], "status"] = "partial", "unresolved"
    frame.loc[5, [name for name in frame if name.endswith(("p_error", "ci_low", "ci_high"))]] = np.nan
    figure = plot(frame, **view)
    assert "partial:" in words(figure) and "unresolved:" in words(figure)
    assert_nothing_is_clipped(figure)


def test_the_slope_is_drawn_against_the_exponent():
    frame = table(n=[10, 20, 30])
    measured, exponent = plot(frame, y="slope").axes[0].lines
    assert measured.get_ydata() == pytest.approx(-np.log(frame.p_error) / frame.n)
    assert exponent.get_ydata() == pytest.approx(frame.exponent)


def test_a_phase_diagram_hatches_the_cells_that_a_bound_decides():
    frame = table(n="2..30:4", d="10..1e9:log5")
    for bound, decided in (("upper", frame.upper_bound < 0.5), ("lower", frame.lower_bound >= 0.5)):
        (region,) = [
            found
            for found in plot(frame, bounds=bound).axes[0].collections
            if any(getattr(found, "hatches", []))
        ]
        inside = region.get_paths()[0].contains_points(np.column_stack([frame.n, frame.d]))
        assert 0 < decided.sum() < len(frame) and list(inside) == list(decided)


def test_ten_thousand_cells_make_a_figure_of_bounded_size(sweep):
    frame = sweep.iloc[np.arange(10_000) % 4].assign(
        seed=np.arange(10_000) // 4 % 50, d=np.arange(10_000) // 200
    )
    figure = plot(frame, x="n", kind="curves")
    assert len(figure.axes) <= 12 and figure.get_figheight() < 14
    assert "view.where chooses others" in words(figure)


@pytest.mark.parametrize(
    ("where", "count"),
    [("d=1e2", 48), ("d=10,100,n<=2", 8), ("decoder!=esd,n>23", 2), ({"n": [1, 2], "decoder": "esd"}, 4)],
)
def test_where_keeps_the_rows_that_it_names(sweep, where, count):
    assert len(arranged(sweep, where=where).rows) == count


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ({"x": "m"}, "view.x 'm'.*Choices: family"),
        ({"y": "slop"}, "Did you mean slope"),
        ({"hue": "decodr"}, "Did you mean decoder"),
        ({"bounds": "theorem4"}, "Choices: theorem3"),
        ({"kind": "pie"}, "Choices: auto"),
        ({"kind": "phase"}, "second swept number"),
        ({"where": "d=7"}, "takes the values 100"),
        ({"where": "d"}, "must be a condition"),
        ({"where": "n>few"}, "must be a finite number"),
        ({"width": 0}, "between 2 and 40"),
        ({"x": "n", "hue": "n"}, "cannot also be"),
    ],
)
def test_a_bad_view_is_refused_before_and_after_the_trials(sweep, view, message):
    with pytest.raises(InputError, match=message):
        salexp.run(n="1..3", jobs=1, view=view)
    with pytest.raises(InputError, match=message):
        parameters = sweep.loc[sweep.d == 100, list(NAMES)]
        check_views(parameters, {None: View.of({f"view.{key}": value for key, value in view.items()})})
    with pytest.raises(InputError, match=message):
        plot(sweep[sweep.d == 100], **view)


def test_a_title_that_looks_like_a_number_is_text():
    assert View.of({"view.title": 2024}).title == "2024"
    assert View.of({}) == View()


def test_a_condition_on_a_result_is_left_until_there_are_results(sweep):
    views = {None: View.of({"view.where": "p_error>2"})}
    check_views(sweep[list(NAMES)], views)
    with pytest.raises(InputError, match="leaves no rows"):
        draw_parts(sweep, views)


def test_users_text_is_not_read_as_mathematics(sweep):
    broken = r"$\nonsense{$"
    frame = sweep.replace("mld", broken).assign(**{broken: sweep.n})
    figures = [plot(frame, title=broken, **view) for view in ({"hue": "d"}, {"x": broken}, {"x": "decoder"})]
    figures.append(
        contingency_figure(np.array([[1, 2], [3, 4]]), [broken], [[broken, "b"]], [broken, "_q"], broken)
    )
    for figure in figures:
        assert list(render(figure)) == ["png", "pdf"]
        assert r"\$\nonsense{\$" in words(figure)
    assert "_q (7 rows)" in words(figures[-1])


def test_a_shard_draws_whatever_it_holds(sweep):
    views = {None: View.of({"view.where": "d=100", "view.kind": "phase", "view.width": 3.4})}
    for rows, text in ((sweep[:0], "no rows"), (sweep[:1], "error probability")):
        figure = draw_parts(rows, views, incomplete=True)
        assert text in words(figure) and figure.get_figwidth() == 3.4
        assert all(render(figure).values())


def test_drawing_leaves_matplotlib_as_it_was(sweep):
    with matplotlib.rc_context({"text.usetex": True}):
        before = dict(matplotlib.rcParams.copy())
        figure = plot(sweep[:1])
        assert dict(matplotlib.rcParams.copy()) == before
    assert figure.canvas.manager is None and figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("width", [3.4, 7.2])
@pytest.mark.parametrize(
    "view",
    [
        {"panel": "d", "bounds": "all"},
        {"panel": "none"},
        {"panel": "d", "where": "d<1e5", "y": "overlap"},
        {"kind": "phase"},
        {"where": "d=10", "title": "WIDE MOMENTUM WORDS " * 8},
    ],
)
def test_a_crowded_figure_keeps_its_width_and_its_type(crowded, view, width):
    figure = plot(crowded, width=width, **view)
    assert_nothing_is_clipped(figure)
    assert_nothing_overlaps(figure)
    assert figure.get_figwidth() == width
    assert {text.get_fontsize() for text in figure.findobj(Text) if text.get_text()} == {7, 8}


def test_parts_follow_the_order_of_their_views_up_to_the_limit(sweep):
    frame = pd.concat([sweep[:3].assign(part=name) for name in "abcdefghi"])
    figure = draw_parts(frame, {name: View(width=3.4) for name in "zcba"})
    assert [text.get_text() for text in figure.texts if text.get_weight() == "bold"] == list("cbadefgh")
    assert "The first 8 of 9 parts" in words(figure)
    assert_nothing_is_clipped(figure)
    assert_nothing_overlaps(figure)


def test_a_logarithmic_axis_within_one_decade_has_several_ticks():
    figure = plot(table(n=8, d=[11 * 10**9, 12 * 10**9, 14 * 10**9]))
    figure.canvas.draw()
    ticks = [label.get_text() for label in visible_ticks(figure.axes[0].xaxis)]
    assert ticks == [rf"${digits}{{\cdot}}10^{{10}}$" for digits in (1.1, 1.2, 1.3, 1.4)]


def test_marks_on_one_spot_step_aside():
    figure = plot(table(method="plain", decoder="esd,mld", n=[90, 99], stop__max_trials=64))
    first, second = (
        line.get_transform().transform(line.get_xydata())
        for line in figure.axes[0].lines
        if line.get_marker() == "v"
    )
    assert (second[:, 0] > first[:, 0]).all() and second[:, 1] == pytest.approx(first[:, 1])


def test_the_same_figure_gives_the_same_bytes(sweep):
    figure = plot(sweep, kind="phase")
    contents = render(figure)
    assert contents["png"].startswith(b"\x89PNG") and b"/Type3" not in contents["pdf"]
    with matplotlib.rc_context({"font.size": 20, "savefig.dpi": 50}):
        assert render(figure) == render(plot(sweep, kind="phase")) == contents


def test_importing_loads_neither_pandas_nor_matplotlib():
    script = "import sys, salexp.plots.drawing; sys.exit(bool({'pandas', 'matplotlib'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_help_and_checks_do_not_load_matplotlib():
    script = (
        "import sys, salexp; from salexp.cli.main import call; call(['plot', '-h']); call(['figures', '-h']);"
        "salexp.run(method='exact', n=3, jobs=1, view={'hue': 'decoder'});"
        "sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_plot_verb_redraws_with_the_saved_view(tmp_path):
    out, image = f"out={tmp_path}", tmp_path / "error_rate.png"

    def drawn(*arguments):
        assert call([*arguments, out]) == 0
        return image.read_bytes()

    assert call(["plot", out]) == call(["plot", "all=true", out]) == 2
    drawn("run", "method=exact", "n=1..3", "jobs=1")
    last = drawn("run", "method=exact", "n=4..6", "jobs=1", "view.y=slope")
    assert drawn("plot") == last
    assert len({last, drawn("plot", "view.y=error"), drawn("plot", "all=true")}) == 3


def test_contingency_bars_are_shares_of_each_class():
    counts = np.array([[1, 3, 0, 4], [50, 25, 0, 25]])
    figure = contingency_figure(counts, ["a"], [list("wxyz")], ["cases", "controls"], "title")
    shares = [[bar.get_width() for bar in bars] for bars in figure.axes[0].containers]
    assert shares == [[12.5, 37.5, 50], [50, 25, 25]]
    assert_nothing_is_clipped(figure)


@pytest.mark.parametrize("name", ["a", "$\\nonsense{$ and a name that is far too long for the axis " * 2])
def test_a_pair_is_a_grid_of_each_cells_share_of_cases(name):
    counts = np.array([[[1, 30], [0, 4]], [[3, 10], [0, 36]]])
    figure = contingency_figure(counts, [name, name], [["x", name]] * 2, ["case", name], name, name)
    cells = [text.get_text() for text in figure.axes[0].texts]
    assert cells == ["25%", "1 of 4", "75%", "30 of 40", "no rows", "10%", "4 of 40"]
    assert_nothing_is_clipped(figure)


def test_a_large_contingency_table_shows_where_the_classes_differ():
    counts = np.full((2, *[3] * 6), 5)
    counts[0, 2, 2, 2, 2, 2, 1] = 777
    text = words(contingency_figure(counts, list("abcdef"), [list("012")] * 6, ["p", "q"], "title"))
    assert "777" in text and "of 729 occupied cells" in text
