"""Where stations stand, in metres: on a hexagonal grid, or as the user's table has them."""

import csv
import math
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.config import within
from gtrl_envs.slice_handover.readers import MAX_STATIONS, numbers

EARTH_RADIUS = 6_371_000.0
#: Path loss stops falling this close to a station, and stations are usually further apart.
NEAREST = 10.0
MAX_FILE_BYTES = 2**26
_ALIASES = {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}


def hexagonal(n_stations: int, spacing: float) -> Floats:
    """The grid's points nearest the origin, from the middle outwards and anticlockwise."""
    side = math.isqrt(n_stations) + 1
    q, r = np.mgrid[-side : side + 1, -side : side + 1].reshape(2, -1)
    x, y = q + r / 2, r * math.sqrt(3) / 2
    order = np.lexsort([np.arctan2(y, x) % (2 * np.pi), q * q + q * r + r * r])[:n_stations]
    return spacing * np.column_stack([x[order], y[order]])


def usual_spacing(sites: Floats) -> float:
    """The median distance from a site to the next. Stations on one mast count once."""
    from scipy.spatial import KDTree

    masts = np.unique(sites, axis=0)
    return float(np.median(KDTree(masts).query(masts, 2)[0][:, 1])) if len(masts) > 1 else 0.0


def neighbourhoods(sites: Floats) -> Ints:
    """Each site and the six nearest to it. Of those equally near, the lowest numbers come first."""
    from scipy.spatial import KDTree

    distances, found = KDTree(sites).query(sites, min(len(sites), 19))
    return np.take_along_axis(found, np.lexsort([found, distances.round(3)])[:, :7], axis=1)


def read_stations(value: ArrayLike | os.PathLike[str]) -> Floats:
    """`(stations, 2)`, from rows of x and y, a CSV file or a data frame."""
    if isinstance(value, str | os.PathLike):
        rows = _read_rows(value)
        value = _named_columns(rows[:1].ravel(), rows[1:])
    elif (header := getattr(value, "columns", None)) is not None:
        value = _named_columns(header, np.asarray(value))
    shape = np.shape(value)
    if shape[1:] != (2,) or not 2 <= shape[0] <= MAX_STATIONS:
        raise ValueError(f"it needs 2 to {MAX_STATIONS:,} rows of two, and has shape {shape}")
    sites = np.asarray(numbers("[-1e8, 1e8]", 2)(value))
    if (spacing := usual_spacing(sites)) < NEAREST:
        raise ValueError(
            f"its stations are about {spacing:.3g} m apart; give metres, or degrees in columns "
            "named lat and lon"
        )
    if n_repeats := len(sites) - len(np.unique(sites, axis=0)):
        warnings.warn(
            f"{n_repeats:,} of the stations stand on another's spot, and will interfere with it: "
            "sectors are not modelled, so give one row a mast",
            stacklevel=1,
        )
    return sites


def _read_rows(path: str | os.PathLike[str]) -> Array:
    """A CSV file's cells as text, with the header's first."""
    import pandas as pd

    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is over {MAX_FILE_BYTES >> 20} MiB")
        with Path(path).open(encoding="utf-8-sig") as file:
            table = pd.read_csv(file, sep=None, engine="python", header=None, dtype=object)
    except (OSError, csv.Error) as error:
        raise ValueError(str(error)) from None
    return np.asarray(table.dropna(how="all").fillna(""))


def _named_columns(header: Iterable[object], rows: Array) -> Floats:
    found = [str(name).strip().lower() for name in header]
    names = [_ALIASES.get(name, name) for name in found]
    pair = ["lon", "lat"] if {"lon", "lat"} <= set(names) else ["x", "y"]
    if any(names.count(name) != 1 for name in pair):
        raise ValueError(f"its first row must name x and y, or lat and lon, once; it has {found}")
    places = np.empty((len(rows), 2))
    for station, row in enumerate(rows):
        if str(row[0]).strip().lower() == "total":
            raise ValueError("its row of totals is no station; remove it")
        for axis, name in enumerate(pair):
            cell = row[names.index(name)]
            try:
                places[station, axis] = within("(-inf, inf)")(float(cell))
            except (TypeError, ValueError):
                raise ValueError(f"station {station} has {name} {cell!r}, not a number") from None
    return _projected(places) if pair[0] == "lon" and len(places) else places


def _projected(degrees: Floats) -> Floats:
    """Metres east and north of the first station, on a plane: good across a city."""
    if np.any(np.abs(degrees) > (360, 90)):
        raise ValueError("lat and lon must be in degrees")
    offsets = np.radians((degrees - degrees[0] + 180) % 360 - 180)
    return np.asarray(EARTH_RADIUS * offsets * (math.cos(math.radians(degrees[:, 1].mean())), 1))
