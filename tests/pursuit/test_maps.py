import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_equal
from PIL import Image

import gtrl_envs
from gtrl_envs.pursuit.geometry import HALF_X, HALF_Y, X, Y
from gtrl_envs.pursuit.maps import obstacle_table, read_obstacles

WALLS = np.zeros((12, 12), bool)
WALLS[2:4, 1:9] = WALLS[2:11, 7] = True


def painted(wall, floor, dtype=np.uint8):
    return Image.fromarray(np.array([floor, wall], dtype)[WALLS.astype(int)])


def see_through_palette():
    image = painted(1, 0).convert("P")
    image.putpalette([0, 0, 0, 40, 40, 40])
    image.info["transparency"] = 0
    return image


@pytest.mark.parametrize(
    "image",
    [
        painted(0, 255),
        painted(0, 255).convert("1"),
        painted(9000, 60000, np.uint16),
        painted((200, 30, 30), (255, 255, 220)),
        painted((150, 190, 230), (255, 255, 255)).quantize(4),
        painted((0, 0, 0, 255), (0, 0, 0, 0)),
        painted((0, 255), (0, 0)),
        see_through_palette(),
    ],
    ids=lambda image: image.mode,
)
def test_every_kind_of_png_reads_alike(image, tmp_path):
    image.save(tmp_path / "map.png")
    assert_equal(read_obstacles(tmp_path / "map.png"), WALLS)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_rectangles_cover_exactly_the_walls(walls):
    side = max(walls.shape)
    table = obstacle_table(walls, float(side))
    rows, columns = np.indices((side, side))[..., None] + 0.5
    inside = (abs(columns - table[X]) < table[HALF_X]) & (
        abs(side - rows - table[Y]) < table[HALF_Y]
    )
    top, left = (side - np.array(walls.shape)) // 2
    expected = np.ones((side, side), int)
    expected[top : top + walls.shape[0], left : left + walls.shape[1]] = walls
    assert_equal(inside.sum(axis=-1), expected)


def test_agents_start_in_the_largest_region():
    walls = np.zeros((72, 72), bool)
    walls[:, 25] = True
    batch = gtrl_envs.make_batch("pursuit", 100, obstacles=walls)
    batch.reset(seed=0)
    assert batch.simulation.world.position[..., 0].min() > 260


def test_bad_maps_name_their_fault(tmp_path):
    (tmp_path / "text.png").write_text("not an image")
    Image.new("L", (9, 9)).save(tmp_path / "blank.png")
    Image.new("1", (5000, 9)).save(tmp_path / "wide.png")
    for obstacles, message in [
        (tmp_path / "gone.png", "No such file"),
        (tmp_path / "text.png", "cannot read it as an image"),
        (tmp_path / "blank.png", "one shade"),
        (tmp_path / "wide.png", "4,096"),
        (WALLS * 255, "only 1 for wall"),
        (np.ones((4, 4)), "no room"),
        (np.indices((200, 200)).sum(axis=0) % 2, "scale the image down"),
        ([1, 2, 3], "obstacles must be"),
        ([[]], "obstacles must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            gtrl_envs.make_game("pursuit", obstacles=obstacles)
