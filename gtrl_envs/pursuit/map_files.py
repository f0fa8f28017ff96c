"""Reads a map's file: an image, a robot's `.yaml` with the image beside it, or a MovingAI `.map`.

Each reader returns the walls, with row 0 at the top.
"""

import re
import warnings
from pathlib import Path

import numpy as np

from gtrl_envs.core.arrays import Bools, Floats
from gtrl_envs.core.config import checked, within

MAX_SIDE = 4096
#: The grey in which ROS saves what a robot has not seen.
UNKNOWN = 205
#: MovingAI's ground and swamp; and its out of bounds, trees and water.
FLOOR, WALL = ".GS", "@OTW"


def read_map(path: Path) -> Bools:
    reader = {".map": _read_movingai, ".yaml": _read_ros, ".yml": _read_ros}
    try:
        return reader.get(path.suffix.lower(), _read_image)(path)
    except OSError as error:
        raise ValueError(f"cannot read it ({error})") from None


def check_sides(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or not 1 <= min(shape) <= max(shape) <= MAX_SIDE:
        raise ValueError(f"a map has two sides of 1 to {MAX_SIDE:,} cells, not {shape}")


def _brightness(path: Path, ground: str = "white") -> Floats:
    """Of each pixel, from 0 to 255, upright and seen against this ground."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_sides(image.size)
            ImageOps.exif_transpose(image, in_place=True)
            flat: Image.Image = image
            if image.has_transparency_data:
                paper = Image.new("RGBA", image.size, ground)
                flat = Image.alpha_composite(paper, image.convert("RGBA"))
            shades: Floats = np.asarray(flat.convert("F"))
            return shades / 257 if flat.mode.startswith("I") else shades
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read it as an image ({error})") from None


def _read_image(path: Path) -> Bools:
    """Walls are darker than halfway from the lightest pixel to the darkest, or to the unknown."""
    brightness = _brightness(path)
    if brightness.min() == brightness.max():
        raise ValueError("the image is of one shade; draw dark walls on a light or clear ground")
    walls: Bools = brightness < (_lightest_wall(brightness) + brightness.max()) / 2
    return walls


def _lightest_wall(brightness: Floats) -> float:
    """The grey of a robot's unknown, if the image has one; otherwise its darkest shade.

    That grey is flat, unlike a photograph's shading, and is ROS's own or reaches the image's edge.
    """
    dark, light = brightness.min(), brightness.max()
    level = (brightness - dark) / (light - dark)
    greys = brightness[(level >= 0.5) & (level < 0.85)]
    if greys.size:
        grey = float(np.quantile(greys, 0.5, method="lower"))
        edge = np.concatenate([*brightness[[0, -1]], *brightness.T[[0, -1]]])
        if np.mean(greys == grey) > 0.5 and (round(grey) == UNKNOWN or grey in edge):
            return grey
    return float(dark)


def _read_ros(path: Path) -> Bools:
    """All that is not known to be free is wall."""
    import yaml

    try:
        keys = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ValueError(f"cannot read it as YAML ({error})") from None
    if not isinstance(keys, dict) or not isinstance(keys.get("image"), str):
        raise ValueError("a robot's map names its picture, as in `image: map.pgm`")
    free = checked("free_thresh", keys.get("free_thresh", 0.196), "in (0, 1]", within("(0, 1]"))
    negate, mode = keys.get("negate", 0), keys.get("mode", "trinary")
    if negate not in (0, 1) or mode not in ("trinary", "scale", "raw"):
        raise ValueError(f"negate is 0 or 1, and mode trinary, scale or raw; got {negate}, {mode}")
    image = path.parent / keys["image"]
    if not image.exists():  # ROS writes the full path on the machine that saved it
        image = path.parent / image.name
    brightness = _brightness(
        image, "white" if negate or mode == "raw" else "black"
    )  # clear is unknown
    if mode == "raw":  # in per cent, and 255 where unknown
        return np.asarray(brightness >= 100 * free)
    occupancy = brightness / 255 if negate else 1 - brightness / 255
    # A `free_thresh` of 0.25 is common, and would alone let the unknown pass for floor.
    return np.asarray((occupancy >= free) | ((brightness.round() == UNKNOWN) & (mode == "trinary")))


def _read_movingai(path: Path) -> Bools:
    header = r"\s*type\s+\S+\s+height\s+(\d+)\s+width\s+(\d+)\s+map\s"
    text = path.read_text("utf-8-sig")
    if not (match := re.match(header, text, re.IGNORECASE)):
        raise ValueError("a MovingAI map starts with the lines type, height, width and map")
    height, width = map(int, match.groups())
    check_sides((height, width))
    rows = text[match.end() :].split()
    if len(rows) != height:
        raise ValueError(f"its height is {height}, but it has {len(rows)} rows")
    for number, row in enumerate(rows, 1):
        if len(row) != width or row.strip(FLOOR + WALL):
            raise ValueError(f"row {number} must be {width} of the characters {FLOOR + WALL}")
    return np.isin(np.array(rows).view("U1").reshape(height, width), list(WALL))
