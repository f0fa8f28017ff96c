"""Progress bars."""

from tqdm import tqdm


def progress_bar(wanted: bool, description: str, total: int, unit: str, initial: int = 0) -> tqdm:
    """Drawn only on a terminal, so that it fills no log, and only once there is progress."""
    return tqdm(
        desc=description,
        total=total,
        initial=initial,
        unit=f" {unit}",
        unit_scale=total >= 10_000,
        delay=0.05,
        disable=None if wanted else True,
    )
