import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from lbp3d import InputError, read_scan
from lbp3d.readers.decimals import parse_numbers

POINTS = np.array([[-70.5, 90.25, -700], [70, -90.5, -710.75], [1.5, 2, -650.5]] * 4)
PLAIN = "".join(f"{x:g} {y:g} {z:g}\n" for x, y, z in POINTS)
CSV = PLAIN.replace(" ", ",")
FRAME = np.arange(700.0, 700 + 5 * 30).reshape(5, 30) + 0.5
FRAME[1:3, :12] = np.nan


def each(form):
    return "".join(form.format(x=x, y=y, z=z, i=i) for i, (x, y, z) in enumerate(POINTS))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        CSV,
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", ", "),
        PLAIN.replace(" ", "|"),
        PLAIN.replace(" ", ";").replace(".", ","),
        PLAIN.replace(".", ","),
        each('"{x}","{y}","{z}"\n').replace(".", ","),
        each("{x:14.6e}{y:14.6E}{z:+14.3f}\n"),
        "\ufeffx,y,z\r\n" + CSV.replace("\n", "\r\n"),
        ("x\ty\tz\n" + PLAIN).encode("utf-16"),
        CSV.replace("\n", "\r").strip(),
        "Scan of 12 March 2024, take 3\n\nX (mm),Y (mm),Z (mm)\n" + CSV.replace("\n", "\n\n,,\n"),
        "Zoë's scan;;\n;;\n".encode("cp1252") + PLAIN.replace(" ", ";").encode(),
        "# 1 2 3\n12\n" + PLAIN.replace("\n", " # note\n"),
        CSV.replace("\n", ",\n"),
        "Scan,,\n,,\nx,y,z\n" + CSV,
        CSV + "nan,NaN,-nan\n0,0,0\n1,,3\n-999999,-999999,-999999\n",
        "nz,pos_z,name,pos_y,pos_x\n" + each("0.5,{z},left cheek,{y},{x}\n"),
        "//Z Y X\n" + each("{z} {y} {x}\n"),
        ",0,1,2\n" + each("{i},{x},{y},{z}\n"),
        "0,1,2\n" + CSV,
        "#X,Y,Z\n#NOTE\n#N/A,#N/A,#N/A\n" + CSV + "#1,2,3\n1,#VALUE!,3\n",
        PLAIN.replace(" ", "\t") + "1\t\t3\n",
        PLAIN.replace(" ", "\t\t"),
        CSV.replace("-70.5", "\N{MINUS SIGN}70\N{FULLWIDTH FULL STOP}\N{FULLWIDTH DIGIT FIVE}"),
    ],
)
def test_point_lists_as_people_save_them(save, text):
    assert_array_equal(read_scan(save("a.CSV", text)).points, POINTS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (each("{x:.2f},{y:.2f},{z:.2f}\n").replace(".", ","), "commas could be delimiters or decimal marks"),
        ("x,y,z\n" + each("{x:.2f},{y:.2f},{z:.2f}\n").replace(".", ","), "6 cells under 3 names"),
        (CSV.replace(".", ","), "commas could be delimiters"),
        (CSV.replace(".", ",") + "1,2,3", "3 cells where the others have 5"),
        ("120;350;1,020\n130;360;980\n" * 6, "'1,020' could have a decimal mark or a thousands separator"),
        ("120.5;350.5;1,020\n" * 6, "thousands separator"),
        ('1.5,2.5,"1,020"\n' + CSV * 9, "'1,020' could have"),
        ("120;350;1.020\n" + "130;360;980\n" * 99, "'1.020' could have"),
        ("120,5;350,5;1 020,5\n" * 6, "1 020,5') is not three"),
        (PLAIN + "1.5 2", "line 13 ('1.5 2') has 2 cells"),
        (PLAIN + "1.5 2 oops\n" + PLAIN, "line 13 ('1.5 2 oops') has text"),
        ("500\n" + PLAIN, "promises 500 points"),
        ("Dear all,\nthe scans follow.\n", "not three or more numbers"),
        ("x,y,z\n", "not three or more numbers"),
        ("\n\n", "no numbers"),
    ],
)
def test_doubtful_lists_are_named(save, refusal, text, cause):
    assert cause in refusal(save("a.csv", text))


@pytest.mark.parametrize(
    ("separator", "mark", "missing", "end"),
    [
        (",", ".", "0", ""),
        (",", ".", "", ""),
        (";", ",", "", ""),
        ("\t", ",", "nan", "\t"),
        (",", ".", "0", ","),
        (",", ".", "#N/A", ""),
        (";", ",", "#NV", ";"),
        ("\t", ".", "#DIV/0!", ""),
        (" ", ".", "-1.#IND", ""),
        ("\t", ".", "", ""),
    ],
)
@pytest.mark.parametrize("numbered", [False, True])
def test_wide_tables_are_frames(save, separator, mark, missing, end, numbered):
    rows = [[str(value).replace(".", mark).replace("nan", missing) for value in row] for row in FRAME]
    if numbered:
        rows = [[missing and "nan", *map(str, range(30))]] + [[str(i), *row] for i, row in enumerate(rows)]
    text = "".join(separator.join(row) + end + "\n" for row in rows)
    assert_array_equal(read_scan(save("a.csv", text), camera=(500, 500, 15, 2)).depth, FRAME)


def test_empty_rows_and_thousands_in_a_frame(save, refusal):
    row, empty = ";".join(["980"] * 30) + "\n", ";" * 29 + "\n"
    path = save("a.csv", "Title" + empty + empty + row + empty + row)
    assert_array_equal(read_scan(path, camera=(500, 500, 15, 1)).depth, np.full((2, 30), 980))
    assert "'1,020' could have" in refusal(save("a.csv", row * 99 + row.replace("980", "1,020")))
    assert "line 2 " in refusal(save("a.csv", row + row.replace("980", "#####", 1) + row * 3))
    assert "line 1 " in refusal(save("a.csv", row.replace("980", "oops", 1) + row * 3))


@given(
    st.lists(st.floats(-1e200, 1e200).filter(lambda x: x == 0 or abs(x) > 1e-200), min_size=1),
    st.sampled_from(["{!r}", "{:.18e}", "{:f}", "{:+.30f}", "{:G}"]),
)
def test_numbers_parse_as_python_parses_them(numbers, form):
    cells = [form.format(number) for number in numbers]
    assert_array_equal(parse_numbers(" ".join(cells).encode()), list(map(float, cells)))


def test_numbers_in_forms_that_json_lacks():
    assert_array_equal(parse_numbers(b"\t.5 +1\r\n2. 007 1,5 nan\n"), [0.5, 1, 2, 7, 1.5, np.nan])
    assert parse_numbers(b" \n").shape == (0,)


@pytest.mark.parametrize(
    "word", ["1.2.3", "12mm", "0x1F", "1-2", "1,2,3", "[1]", "true", "null", '"1"', "{}"]
)
def test_words_are_never_numbers(word):
    with pytest.raises(InputError, match="text where a number belongs"):
        parse_numbers(f"1 {word} 3".encode())
