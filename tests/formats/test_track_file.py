import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.formats.track_file import read_track

CLEAN = "x,y,z,yaw\n0,0,2,0\n10.5,-1,2.25,0.5\n"


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "track.csv"
    path.write_bytes(text.encode(encoding))
    return np.array([(*gate.position_m, gate.yaw_rad, gate.width_m) for gate in read_track(path).gates])


def test_the_bundled_loop_has_12_gates_and_is_123_m_long():
    places_m = np.array([gate.position_m for gate in read_track().gates])
    assert len(places_m) == 12
    assert np.linalg.norm(places_m - np.roll(places_m, 1, 0), axis=1).sum() == pytest.approx(123, abs=1)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "#,x,y,z,yaw\n1,0,0,2,0\n2,10.5,-1,2.25,0.5\n",
        "gate,x,y,z,yaw\n#1,0,0,2,0\n# the turn\n#2,10.5,-1,2.25,0.5\n",
        "# x y z yaw\n0 0 2 0 # the start\n10.5 -1 2.25 0.5\n",
        'x,y,z,yaw°,note\n0,0,2,0,"two\nlines"\n#5,5,5,0,"\n10.5,-1,2.25,28.64789 # left\n',
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "My track\n\n" + CLEAN + ",,,\n\n# the end",
        'name, "Yaw", Z, Y, X\nstart, 0, 2, 0, 0\n"far, left", .5, 2.25, \N{MINUS SIGN}1, 1.05e1\n',
        "x (cm),y [m],z_m,yaw_deg,width,height\n0,0,2,0,1.6,1.6\n1050,-1,2.25,28.64789,1.6,1.6\n",
    ],
)
def test_a_track_reads_the_same_however_it_was_saved(tmp_path, text):
    assert np.allclose(read(tmp_path, text), [(0, 0, 2, 0, 1.6), (10.5, -1, 2.25, 0.5, 1.6)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("x,y,z,yaw\n", "no rows"),
        ("0,0,2,0\n", "no header"),
        ("x,y,z\n0,0,2\n", "no column yaw"),
        (CLEAN + "20,nan,2,0\n", "line 4: y is 'nan'"),
        (CLEAN + "#DIV/0!,0,2,0\n", "line 4: x is '#DIV/0!'"),
        ("gate,x,y,z,yaw\n1,0,0,2,0\n#2,9,0,2,0\n", "line 3: '#2' could be a label"),
        ('x,y,z,yaw,note\n0,0,2,0,"open\n9,0,2,0,shut\n', "line 2: a quotation mark"),
        (CLEAN + "20,0,2\n", "line 4: yaw is missing"),
        (CLEAN + "20,0,2,0,7\n", "line 4: 5 values"),
        (CLEAN + "20,0,2,90\n", "yaw_deg"),
        (CLEAN + '"1,020",0,2,0\n', "thousands"),
        (CLEAN + "0,0.1,2,1\n", "same place as gate 1"),
        (CLEAN + "20,0,-2,0\n", "below the ground"),
        (CLEAN + "900,0,2,0\n", "limit of 200 m"),
        ("x,y,z,yaw,width\n0,0,2,0,1.6\n", "both a width and a height"),
        pytest.param("x,y,z,yaw\n" + "".join(f"{5 * n},0,2,0\n" for n in range(1001)), "limit of 1000", id="long"),
    ],
)
def test_a_bad_track_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_another_encoding_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        read(tmp_path, CLEAN, "utf-16")
