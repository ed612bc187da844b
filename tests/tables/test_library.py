"""Tables as the library takes them, and what is written back."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import svdimg

TABLE = np.outer(np.arange(1.0, 9), np.arange(1.0, 7))


def test_masked_cells_are_empty():
    holed = np.ma.masked_equal(np.where(TABLE == 35, -999, TABLE), -999)
    assert svdimg.complete(holed).values[6, 4] == pytest.approx(35, rel=0.05)
    with pytest.raises(svdimg.SvdimgError, match="row 7, column 5 is empty"):
        svdimg.table_pca(holed)


@pytest.mark.parametrize("table", [[[1, 2], [3]], [["a", "b"], ["c", "d"]], [[1j, 2], [3, 4]]])
@pytest.mark.parametrize("function", [svdimg.table_pca, svdimg.complete])
def test_what_is_no_table_is_refused(function, table):
    with pytest.raises(svdimg.SvdimgError, match="real numbers"):
        function(table)


def test_a_path_is_read_as_the_command_reads_it(cli):
    np.savetxt("t.csv", TABLE + np.eye(8, 6), "%g", ";", header="a;b;c;d;e;f", comments="")
    table = svdimg.read_table("t.csv", labels=False, ignore=("f",))
    assert np.array_equal(table.values, (TABLE + np.eye(8, 6))[:, :5])
    assert svdimg.table_pca(table).rank == 5
    assert np.allclose(
        svdimg.table_pca("t.csv").variances, svdimg.table_pca(TABLE + np.eye(8, 6)).variances
    )


def test_a_rank_or_a_row_that_there_is_not():
    result = svdimg.complete(np.where(TABLE == 35, np.nan, TABLE), rank=50)
    assert "more than there is" in result.notices[0]
    with pytest.raises(svdimg.SvdimgError, match="no row 99"):
        result.recommend(99)


def test_long_form_keeps_the_figures_of_small_columns(cli):
    lines = [
        f"u{r},{c},{(r + 9) * size:g}"
        for r in range(9)
        for c, size in (("gdp", 1e7), ("rate", 0.003), ("x", 1))
    ]
    del lines[13]
    Path("long.csv").write_text("user,item,value\n" + "\n".join(lines))
    cli("table complete long.csv")
    assert svdimg.read_table("long.completed.csv").values[4, 1] == pytest.approx(0.039, rel=0.2)
    assert "no column 'nope'" in cli("table pca long.csv --ignore nope", status=1).stderr
    assert "--group" in cli("table pca long.csv --group item", status=1).stderr


def test_an_empty_row_is_noted_and_an_ignored_number_stays_as_typed(cli):
    Path("t.csv").write_text("a;b;z\n1,5;2;-1,5\n;;\n3;;2\n4;8;1\n7;13;1\n")
    assert "1 empty row, first at line 3" in cli("table complete t.csv --ignore z").stderr
    assert '"-1,5"' in Path("t.completed.csv").read_text()


@pytest.mark.parametrize(
    ("header", "dashes", "rows"),
    [
        ("who,a,b\n", ",-,-\n", "Ann,1,2\nBob,3,\nCy,4,9\n"),
        ("user,item,rating\n", ",,-\n", "1,7,4\n1,8,2\n2,7,5\n2,9,1\n3,8,3\n"),
    ],
)
def test_a_line_of_dashes_with_no_name_is_no_row(here, header, dashes, rows):
    Path("clean.csv").write_text(header + rows)
    Path("units.csv").write_text(header + dashes + rows)
    clean = svdimg.read_table("clean.csv")
    with_dashes = svdimg.read_table("units.csv")
    assert with_dashes.columns == clean.columns
    np.testing.assert_array_equal(with_dashes.values, clean.values)


@pytest.mark.parametrize(("line", "heading"), [(",9,3", "user"), ("3,,3", "item")])
def test_a_rating_without_an_id_is_refused(here, line, heading):
    Path("t.csv").write_text(f"user,item,rating\n1,7,4\n1,8,2\n{line}\n2,7,5\n2,9,1\n")
    with pytest.raises(svdimg.SvdimgError, match=f"line 4 has no {heading};"):
        svdimg.read_table("t.csv")


def test_the_readers_options_are_checked(here):
    Path("t.csv").write_text("name,a,b\nx,1,2\ny,3,5\n")
    assert svdimg.read_table("t.csv", ignore="name").columns == ["a", "b"]
    for name, value in (("encoding", "ab"), ("decimal", "x"), ("missing", "-999")):
        with pytest.raises(svdimg.SvdimgError, match=name):
            svdimg.read_table("t.csv", **{name: value})


@pytest.mark.parametrize("gain", [1e-9, 1, 4e5, 1e7, 1e30])
def test_no_label_leaves_the_biplot_and_every_dot_has_a_key(rng, gain):
    groups = ["", *(f"WHOLESALE {n}" for n in range(44))]
    figure = svdimg.plot_biplot(svdimg.table_pca(gain * rng.normal(size=(45, 3))), group=groups)
    figure.draw_without_rendering()
    legend = figure.axes[0].get_legend()
    renderer = FigureCanvasAgg(figure).get_renderer()
    for item in (figure.axes[0].yaxis.label, *figure.texts, legend):
        box = item.get_tightbbox(renderer)
        assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert {"(none)", "5 others"} < {text.get_text() for text in legend.get_texts()}
