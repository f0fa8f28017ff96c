"""The stations' places: the grid, and the user's own table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from slice_handover.helpers import ID

import gtrl_envs

PLACES = [[0, 0], [400.5, 0], [0, -300], [90, 90]]


def config_of(**parameters):
    return gtrl_envs.make_game(ID, speed=1, **parameters).config


def test_the_grid_grows_in_rings():
    config = config_of(n_stations=19, spacing=100)
    assert_allclose(config.sites[:3], [[0, 0], [100, 0], [50, 50 * 3**0.5]])
    assert_allclose(np.hypot(*config.sites.T), np.repeat([0, 100, 3**0.5 * 100, 200], [1, 6, 6, 6]))
    assert_equal(config.nearby[0], range(7))


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n400.5,0\n0,-300\n90,90\n",
        "\ufeffname; Y; X\r\na;0;0\r\nb;0;400.5\r\n\r\nc;-300;0\r\nd;90;90\r\n;;\r\n",
    ],
)
def test_a_file_gives_the_stations_and_their_number(text, tmp_path):
    (path := tmp_path / "sites.csv").write_text(text, "utf-8")
    assert config_of(stations=path) == config_of(stations=PLACES, n_stations=4)


def test_degrees_become_metres_even_across_the_date_line():
    frame = pd.DataFrame({"Latitude": [60, 60, 60.01], "lon": [179.99, -179.99, 179.99]})
    assert_allclose(config_of(stations=frame).sites, [[0, 0], [1112, 0], [0, 1112]], atol=0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0\n400,0\n0,300\n", "must name x and y"),
        ("x,y\n0,0\n400,\n", "station 1 has y"),
        ("x;y\n0;0\n400,5;0\n", "station 1 has x '400,5'"),
        ("x,y\n0,0\n400,5,0\n0,300\n", "line 3"),
        ("x,y\n13.40,52.52\n13.41,52.53\n", "give metres"),
        ("lat,lon\n0,0\n400,0\n", "degrees"),
        ("x,y\n0,5,0,5\n400,5,0,5\n", "line 2"),
        ("site,x,y\na,0,90\nb,400,0\nTotal,400,90\n", "totals"),
        ("x,y\n", "2 to 100,000 rows"),
        ("", "stations must be"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, tmp_path):
    (path := tmp_path / "sites.csv").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=message):
        config_of(stations=str(path))


def test_a_missing_file_and_a_wrong_count_are_named():
    with pytest.raises(ValueError, match="No such file"):
        config_of(stations="nowhere.csv")
    with pytest.raises(ValueError, match=r"stations has shape \(4, 2\).*n_stations=5"):
        config_of(stations=PLACES, n_stations=5)


def test_degrees_come_before_x_and_y_and_a_shared_spot_is_named():
    frame = pd.DataFrame({"lat": [60, 60.01], "lon": [10, 10]})
    assert config_of(stations=frame.assign(X=frame.lon, Y=frame.lat)) == config_of(stations=frame)
    with pytest.warns(UserWarning, match="4 of the stations stand on another's spot"):
        config_of(stations=PLACES * 2)
