"""A file as people save it gives what the clean file gives, or a message that names the cause."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prpy import *
from prpy.data import reading
from prpy.formats.files import delimited

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["leaf length", "größe", "colour", "kind"]
ROWS = [
    [1204.5, -7, "red", "Iris setosa"],
    [4.25, 2, "dark blue", "Iris setosa"],
    [0.5, 11, "red", "café"],
    [3300.75, 0, "dark blue", "café"],
    [6.5, 3, "red", "café"],
]
CLEAN = prdataset(pd.DataFrame(ROWS, columns=NAMES), "kind")


def lines(delimiter=",", cell=str, rows=(NAMES, *ROWS)):
    return [delimiter.join(map(cell, row)) for row in rows]


def text(*parts):
    return "".join(f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part))


def number(form):
    return lambda cell: form(cell) if isinstance(cell, float) else str(cell)


def assert_same(A, B):
    pd.testing.assert_frame_equal(A.to_frame(), B.to_frame(), check_exact=True)


@pytest.fixture(params=["by rows", "in bulk"])
def read(request, tmp_path, monkeypatch):
    """Every rule holds on the route of small files and on that of large ones."""
    if request.param == "in bulk":
        monkeypatch.setattr(delimited, "_BULK_BYTES", 0)

    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return prdataset.read(tmp_path / name, **options)

    return read


FORMS = {
    "clean": text(lines()),
    "Windows line ends": text(lines()).replace("\n", "\r\n"),
    "old Mac line ends": text(lines()).replace("\n", "\r"),
    "no last line end": text(lines()).strip(),
    "byte-order mark": text(lines()).encode("utf-8-sig"),
    "UTF-16": text(lines("\t")).encode("utf-16"),
    "Windows-1252": text(lines()).encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", text(lines())),
    "no-break spaces": text(lines()).replace("Iris ", "Iris\xa0", 1),
    "NUL": text(lines()).replace("red", "red\0", 1),
    "typographic minus": text(lines()).replace("-", "\N{MINUS SIGN}"),
    "semicolons": text(lines(";")),
    "bars": text(lines("|")),
    "padded": text(lines(" , ")),
    "all quoted": text(lines(",", '"{}"'.format)),
    "exponents": text(lines(",", number("{:E}".format))),
    "decimal commas": text(lines(";")).replace(".", ","),
    "quoted decimal commas": text(lines(",", number(lambda x: f'"{x}"'.replace(".", ",")))),
    "thousands commas": text(lines(",", number('"{:,}"'.format))),
    "thousands points": text(lines(";", number(lambda x: f"{x:_}".replace(".", ",").replace("_", ".")))),
    "aligned": text(lines("", "{:<14}".format)),
    "aligned right": text(lines("", "{:>14}".format)),
    "spaces and quotes": text(lines(" ", lambda cell: f'"{cell}"' if isinstance(cell, str) else str(cell))),
    "doubled tabs": text(lines("\t")).replace("\t11", "\t\t11"),
    "title": text("My plants", "", lines()),
    "padded title": text("My plants,,,", ",,,", lines()),
    "title with commas": text("Leiden, 3 May, by Ann", lines()),
    "export details": text("Exported:;2024-01-01;;", "By:;Ann;;", lines(";")),
    "group names": text("size,,looks,", lines()),
    "sep line": text("sep=;", lines(";")),
    "comments": text("# plants", lines()[:3], "# more plants", lines()[3:]),
    "code fence": text("```csv", lines(), "```"),
    "blank rows": text("", lines()[:2], "  ", lines()[2:], ",,,", ""),
    "blank columns": text(f",{line}," for line in lines()),
    "some trailing delimiters": text(lines()[:2], [f"{line}," for line in lines()[2:]]),
    "pandas' index": text(f"{i or ''},{line}" for i, line in enumerate(lines())),
    "R's row names": text(lines()[0], [f'"{i}",{line}' for i, line in enumerate(lines()[1:])]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_what_the_clean_one_gives(read, form):
    assert_same(read(FORMS[form]), CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows of data"),
        ("a,b,c\n", "header but no rows"),
        (text(lines(), "1,2,red"), "line 7 has 3 cells, but the table has 4"),
        (text(lines(), "1,2,3,red,café"), "line 7 has 5 cells"),
        ("1,2\n1,2,a\n3,4,b\n5,6,b\n", "line 1 has 2 cells"),
        ("x,y\n1.5,2,a\n3.5,4,b\n5.5,6,b\n", "line 1 has 2 cells"),
        (text("", lines()).replace("4.25", "tall"), "line 4 has 'tall' in column 'leaf length'"),
        ("about 4,1,2,1\n5,2,3,1\n6,3,4,2\n7,4,5,2\n", "line 1 has 'about 4' in column 0"),
        ("4,none,2,a\n5,2,3,a\n6,3,4,b\n7,4,5,b\n", "line 1 has 'none' in column 1"),
        ("x,y\n1,1\n2,1\n3,two\n4,2\n", "line 4 has 'two'"),
        ("x,y\n1_0,a\n2,a\n3,b\n", "'1_0'"),
        ('x,y\n"1,500",a\n"2,250",b\n', "unclear which mark"),
        ("x;y\n1,5;a\n2.5;b\n", "unclear which mark"),
        ("x,y\n1,0.1\n2,0.2\n3,0.3\n4,0.4\n", "targets='y'"),
        ("x\n1\n2\n", "labels=False"),
        (bytes(range(256)) * 8, "no text"),
    ],
)
def test_a_faulty_or_ambiguous_file_gets_its_cause(read, content, message):
    with pytest.raises(ValueError, match=f"Cannot read data.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ('x,y\n"1,500",a\n"2,250",b\n', {"decimal": "."}, [[1500], [2250]]),
        ('x,y\n"1,500",a\n"2,250",b\n', {"decimal": ","}, [[1.5], [2.25]]),
        ("x;y\n1,500;a\n2,250;b\n", {}, [[1.5], [2.25]]),
        ("x;z;y\n1.500;0,5;a\n2.250;1;b\n", {}, [[1500, 0.5], [2250, 1]]),
        ("x\tz\ty\n1,500\t0.5\ta\n2,250\t1\tb\n", {}, [[1500, 0.5], [2250, 1]]),
        ("5,1;3,5;a\n4,9;3;b\n4,7;3,2;a\n", {}, [[5.1, 3.5], [4.9, 3], [4.7, 3.2]]),
        ("1.5\n2.5\n", {"labels": False}, [[1.5], [2.5]]),
        ("  1.0  -2.0 a\n 10.0 -12.0 a\n", {}, [[1, -2], [10, -12]]),
        ("# x y\n1 2\n3 4\n", {"labels": False}, [[1, 2], [3, 4]]),
        ("1:2:a\n3:4:a\n", {"delimiter": ":"}, [[1, 2], [3, 4]]),
        (",0,1,kind\n0,5,6,a\n1,7,8,b\n", {}, [[5, 6], [7, 8]]),
        ("400,410,420,type\n1,2,3,1\n4,5,6,2\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("?,,a\n1,NA,a\nn/a,NaN,b\n2,3,b\n", {}, [[np.nan, np.nan], [1, np.nan], [np.nan, np.nan], [2, 3]]),
    ],
)
def test_numbers(read, content, options, values):
    assert_array_equal(+read(content, **options), values)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "2.0", "2", "?"], [1, 2, 2, None]),
        (["NA", "EU", "NA", ""], ["NA", "EU", "NA", None]),
        (["a", "A", "b", "a"], ["a", "A", "b", "a"]),
        (["007", "7", "7", "007"], ["007", "7", "7", "007"]),
        (["1", "2", "1", "X", "X"], ["1", "2", "1", "X", "X"]),
    ],
)
def test_labels(read, labels, expected):
    assert read(text("x,y", [f"{i},{label}" for i, label in enumerate(labels)])).labels.tolist() == expected


def test_the_labels_are_any_column_or_none(read):
    for column in ("colour", "Colour", 2, -2):
        A = read(FORMS["clean"], labels=column)
        assert A.lablist.tolist() == ["dark blue", "red"]
        assert A.featlab.tolist() == ["leaf length", "größe", "kind"]
    assert read(FORMS["clean"], labels=False).shape == (5, 4)
    assert read(FORMS["clean"], targets=0).targets.tolist() == [row[0] for row in ROWS]
    with pytest.raises(ValueError, match=r"no column 'class'.*'leaf length', 'größe'"):
        read(FORMS["clean"], labels="class")
    with pytest.raises(ValueError, match="no column 4"):
        read(FORMS["clean"], labels=4)


def test_the_header_of_a_table_of_words(read):
    rows = ["sunny,no", "rain,yes", "sunny,yes", "rain,no"]
    assert read(text("outlook,play", rows)).featlab.tolist() == ["outlook"]
    assert len(read(text(rows))) == 4


def test_a_header_that_looks_like_data_gets_a_warning(read):
    content = "2019,2020,kind\n1,2,a\n3,4,a\n5,6,b\n7,8,b\n"
    with pytest.warns(PRWarning, match="only one of class 'kind'"):
        assert len(read(content)) == 5
    assert (
        read(content, header=True).featlab.tolist() == read(content, labels="kind").featlab.tolist() == ["2019", "2020"]
    )


def test_a_first_row_that_counts_is_data_with_a_warning(read):
    with pytest.warns(PRWarning, match="header=True"):
        assert len(read("0,1,2,3\n4,5,6,7\n", labels=False)) == 2


def test_labels_merge_if_they_differ_in_case_but_categories_do_not(read):
    content = "gene,y\nAA,yes\nAa,Yes\nAA,yes\nAa,no\n"
    with pytest.warns(PRWarning) as caught:
        A = read(content)
    assert A.labels.tolist() == ["yes", "yes", "yes", "no"]
    assert A.features.categories[0].tolist() == ["AA", "Aa"]
    assert ["'AA', 'Aa'" in str(caught[0].message), "merged" in str(caught[1].message)] == [True, True]
    assert read(content, categorical=["gene", "y"]).lablist.tolist() == ["Yes", "no", "yes"]


def test_amounts_get_a_warning(read):
    with pytest.warns(PRWarning, match=r"'5%'.*categories"):
        read("x,y\n5%,a\n7%,b\n5%,a\n")


def test_numbers_can_be_categories(read):
    A = read("doors,y\n2,a\n4,b\n5more,a\n", categorical="doors")
    assert A.features.categories[0].tolist() == ["2", "4", "5more"]


def test_another_code_page_can_be_named(read):
    assert read("x,y\n1,żółć\n2,żółć\n".encode("cp1250"), encoding="cp1250").lablist.tolist() == ["żółć"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, monkeypatch, encoding):
    monkeypatch.setattr(delimited, "_BLOCK", 101)
    assert read(("1,cafe\n" * 500 + "2,café\n" * 50).encode(encoding)).lablist.tolist() == ["cafe", "café"]
    with pytest.raises(ValueError, match="Name its encoding"):
        read(("2,café\n" * 500).encode() + "2,café\n".encode("cp1252"))


def test_the_last_row_of_a_long_file_counts_as_the_first_do(read):
    start = text("x,z,y", [f"{i}.5,{i},a" for i in range(400)])
    assert_array_equal(+read(start + "?,NA,\n,,\n1,2, b ,\n")[-2:], [[np.nan, np.nan], [1, 2]])
    for last, message in [("1,2", "2 cells"), ("1,2,3,a", "4 cells"), ("1,x,a", "'x' in column 'z'")]:
        with pytest.raises(ValueError, match=f"line 402 has {message}"):
            read(start + last)


def test_a_large_regular_file_is_not_read_row_by_row(tmp_path, monkeypatch):
    X = np.random.default_rng(0).normal(size=(5000, 4))
    X[::7, 3] = np.nan
    A = prdataset(X, ["a", "b", None, "c d"] * 1250)
    A.write(tmp_path / "large.csv")
    with open(tmp_path / "large.csv", "a") as file:
        file.write(",,,,\n,,,,")
    monkeypatch.delattr(delimited, "transposed")
    assert_same(prdataset.read(tmp_path / "large.csv", categorical="label"), A)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(reading.LARGEST_FILE + 1)
    with pytest.raises(ValueError, match="the limit is 2 GB"):
        prdataset.read(tmp_path / "huge.csv")


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        prdataset.read(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="folder"):
        prdataset.read(tmp_path)
    with pytest.raises(TypeError, match=r"prdataset.read\('iris.csv'\)"):
        prdataset("iris.csv")


def test_a_workbook_with_notes_a_title_and_numbers_as_text(tmp_path):
    path = tmp_path / "plants.XLSX"
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("notes").write_column(0, 0, ["x", 1, 2])
        sheet = workbook.add_worksheet("plants")
        sheet.merge_range("B2:E2", "My plants")
        for i, row in enumerate([NAMES, *ROWS], start=3):
            sheet.write_row(i, 1, [row[0], str(row[1]), *row[2:]])
    assert_same(prdataset.read(path), CLEAN)
    assert_array_equal(+prdataset.read(path, False, sheet="notes"), [[1], [2]])
    with pytest.raises(ValueError, match=r"no sheet 'data'. There are 'notes', 'plants'"):
        prdataset.read(path, sheet="data")


def test_faulty_workbooks(tmp_path):
    path = tmp_path / "data.xlsx"
    for cell, message in [("A6", "line 6 has 'total'"), ("XFD1048576", "no readable workbook")]:
        with xlsxwriter.Workbook(path) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column("A2", ["x", 1, 2])
            sheet.write(cell, "total")
        with pytest.raises(ValueError, match=message):
            prdataset.read(path, False)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(ValueError, match="no readable workbook"):
        prdataset.read(path)


ARFF = "% plants\n@relation r\n@attribute 'leaf size' real\n@attribute legs {2,4}\n@attribute c {Ja,ja,née}\n@data\n"


def test_arff_keeps_its_declared_types(read):
    A = read(ARFF + "1.5,4,Ja\n?,2,ja\n{1 4,2 née}\n", "data.arff")
    assert A.to_frame().fillna({"leaf size": -1}).to_numpy().tolist() == [
        [1.5, "4", "Ja"],
        [-1, "2", "ja"],
        [0, "4", "née"],
    ]
    with pytest.raises(ValueError, match="line 8"):
        read(ARFF + "1.5,4,Ja\n1.5,3,Ja\n", "data.arff")


WORDS = st.sampled_from(
    ["a", "x y", "=1+1", 'say "hi"', "a,b;c", "it's", "'q'", "label", "<b>", "é\nè", "#1", "http://x", "NA", None]
)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@given(rows=st.lists(st.tuples(st.floats(), WORDS, st.floats(), WORDS), max_size=6), named=st.booleans())
def test_what_is_written_reads_back_equal(tmp_path_factory, suffix, rows, named):
    frame = pd.DataFrame(
        [(0.1 + 0.2, "first", 1e-300, "one"), *rows], columns=["# of legs", "=r", "s", "y"] if named else None
    )
    A = prdataset(frame, frame.columns[-1] if named else 3)
    path = tmp_path_factory.getbasetemp() / f"written{suffix}"
    A.write(path)
    assert_same(prdataset.read(path), A)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_other_kinds_of_dataset_read_back_equal(tmp_path, suffix):
    path, X = tmp_path / f"written{suffix}", [[0.5], [np.nan], [2]]
    kinds = [prdataset(X), prdataset(X, [1, None, 2]), gendatr(X, [1, 2, 3]), iris(), gendatb([3, 3]), golf()]
    for A in [*kinds, prdataset(X, ["a", "b", "a"], featlab=["label"])]:
        A.write(path)
        assert_same(prdataset.read(path), A)


def test_text_stays_text_in_a_workbook(tmp_path):
    prdataset([1, 2], ["1", "2"]).write(tmp_path / "data.xlsx")
    assert prdataset.read(tmp_path / "data.xlsx").labels.tolist() == ["1", "2"]


def test_categories_that_look_like_numbers_get_a_warning_with_the_way_back(tmp_path):
    A = prdataset(pd.DataFrame({"doors": pd.Categorical(["2", "4"])}), ["a", "b"])
    with pytest.warns(PRWarning, match=r"categorical=\['doors'\]"):
        A.write(tmp_path / "cars.csv")
    assert_same(prdataset.read(tmp_path / "cars.csv", categorical=["doors"]), A)


def test_what_cannot_be_written_leaves_no_file(tmp_path):
    with pytest.raises(ValueError, match="csv"):
        iris().write(tmp_path / "iris.mat")
    with pytest.raises(ValueError, match="16,384 columns"):
        prdataset(np.zeros((1, 16_384))).write(tmp_path / "wide.xlsx")
    assert not list(tmp_path.iterdir())
