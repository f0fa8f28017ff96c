from collections import UserList
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_equal
from PIL import Image

import gtrl_envs
from gtrl_envs.pursuit.geometry import HALF_X, HALF_Y, X, Y
from gtrl_envs.pursuit.maps import obstacle_table, read_obstacles

DATA = Path(__file__).parents[1] / "data" / "pursuit"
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
    (tmp_path / "short.map").write_text("type octile\nheight 2\nwidth 2\nmap\n..")
    (tmp_path / "odd.map").write_text("type octile\nheight 1\nwidth 2\nmap\n.x")
    (tmp_path / "text.yaml").write_text("not a map")
    (tmp_path / "lost.yaml").write_text("image: gone.pgm")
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
        (tmp_path / "short.map", "height is 2, but it has 1 rows"),
        (tmp_path / "odd.map", "row 1 must be 2 of the characters"),
        (tmp_path / "text.yaml", "names its picture"),
        (tmp_path / "lost.yaml", "No such file.*gone.pgm"),
        ([1, 2, 3], "obstacles must be"),
        ([[]], "obstacles must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            gtrl_envs.make_game("pursuit", obstacles=obstacles)


def starts(obstacles, **parameters):
    batch = gtrl_envs.make_batch("pursuit", 50, obstacles=obstacles, **parameters)
    batch.reset(seed=0)
    return batch.simulation.world.position.reshape(-1, 2)


def robots_room():
    walls = np.ones((64, 64), bool)
    walls[17:47, 15:49] = False
    walls[28:32, 26:30] = True
    return walls


@pytest.mark.parametrize("name", ["orchard_slam.pgm", "orchard_slam.yaml"])
def test_what_a_robot_has_not_seen_is_wall(name):
    assert robots_room().sum() == 3092
    assert_equal(read_obstacles(DATA / name), robots_room())


@pytest.mark.parametrize(
    ("shades", "keys"),
    [
        ((0, 205, 254), None),
        ((0, 128, 255), None),
        ((0, 205, 254), "free_thresh: 0.25"),
        ((255, 50, 1), "negate: 1"),
        ((100, 255, 0), "mode: raw"),
    ],
)
def test_other_robots_maps(shades, keys, tmp_path):
    grey = np.asarray(Image.open(DATA / "orchard_slam.pgm"))
    picture = np.select([grey == 0, grey == 205, grey == 254], shades).astype(np.uint8)
    Image.fromarray(picture).save(tmp_path / "map.png")
    (tmp_path / "map.yaml").write_text(f"image: /home/robot/map.png\n{keys}")
    assert_equal(read_obstacles(tmp_path / ("map.yaml" if keys else "map.png")), robots_room())


def test_a_photograph_is_upright_and_its_shading_is_floor(tmp_path):
    paper = np.linspace(170, 250, 144).reshape(12, 12)
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown a quarter turn clockwise
    picture = np.rot90(np.where(WALLS, 10, paper)).astype(np.uint8)
    Image.fromarray(picture).save(tmp_path / "photo.jpg", exif=exif, quality=98)
    assert_equal(read_obstacles(tmp_path / "photo.jpg"), WALLS)


@pytest.mark.parametrize("door", [0, 3])
def test_everyone_starts_indoors_on_a_plan_with_a_margin(door):
    walls = read_obstacles(DATA / "orchard_plan.png")
    assert walls.sum() == 149
    walls[30 : 30 + door, 14] = False
    cells = starts(np.roll(walls, (-9, 5), (0, 1))) / 720 * 64
    assert ((cells > (19, 25)) & (cells < (55, 57))).all()


def test_walls_that_enclose_little_leave_the_whole_arena_open():
    assert np.ptp(starts(WALLS), axis=0).min() > 600


def test_a_movingai_map():
    walls = np.pad(np.zeros((14, 14), bool), 1, constant_values=True)
    walls[5, 3:9] = walls[9:11, 10:13] = True
    assert_equal(read_obstacles(DATA / "orchard.map"), walls)


def test_the_advice_for_a_fine_maze_can_be_followed():
    maze = read_obstacles(DATA / "orchard_maze.png")
    assert maze.sum() == 20402
    with pytest.raises(ValueError, match="set arena_size=") as refusal:
        gtrl_envs.make_game("pursuit", obstacles=maze)
    size = float(str(refusal.value).rpartition("=")[2])
    assert np.ptp(starts(maze, arena_size=size), axis=0).min() > 0.9 * size
    with pytest.raises(ValueError, match="crop the map to at most 300 cells"):
        gtrl_envs.make_game("pursuit", obstacles=np.pad(maze, 60, constant_values=True))


def test_any_sequence_serves_as_a_list():
    shapes = (("circle", 100, 100, 9), ("rect", 1, 2, 3, 4))
    assert read_obstacles(UserList(map(UserList, shapes))) == shapes
    assert_equal(read_obstacles(UserList(map(UserList, WALLS.tolist()))), WALLS)


@pytest.mark.parametrize("form", ["clear", "16 bits"])
def test_a_robots_unknown_is_wall_in_other_pictures(form, tmp_path):
    grey = np.asarray(Image.open(DATA / "orchard_slam.pgm"))
    clear = np.dstack([grey, np.where(grey == 205, 0, 255)]).astype(np.uint8)
    Image.fromarray(clear if form == "clear" else grey * np.uint16(257)).save(tmp_path / "map.png")
    (tmp_path / "map.yaml").write_text("image: map.png\nmode: scale")
    assert_equal(read_obstacles(tmp_path / "map.yaml"), robots_room())
