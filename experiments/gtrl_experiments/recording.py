"""Records a match as a GIF or, with the `video` extra, as an MP4."""

import importlib.util
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from gtrl_envs.core.arrays import Array
from gtrl_envs.errors import missing_extra
from gtrl_envs.files import atomic
from gtrl_envs.play.simulation import FOREVER
from gtrl_experiments.viewer import LINGER_SECONDS, Playback

#: A recording ends after one episode or this many rounds, unless told otherwise.
USUAL_ROUNDS = 400
#: Longer recordings skip rounds, to keep to this many frames.
MAX_FRAMES = 400


def check_recordable(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise ValueError(f"--record needs a file that ends in .gif or .mp4, got {path}")
    if path.suffix.lower() == ".mp4" and importlib.util.find_spec("imageio_ffmpeg") is None:
        raise missing_extra("Recording an MP4", "video")


def record(show: Playback, path: Path) -> None:
    if show.episodes == show.rounds == FOREVER:
        show.stop_after(1, USUAL_ROUNDS)
    longest = min(show.rounds, show.episodes * show.game.max_cycles)
    stride = -(-longest // MAX_FRAMES) if show.rounds < FOREVER else 1
    frames, durations = [], []
    while True:
        frames.append(show.frame().pixels)
        ends = show.over or show.finished
        durations.append(1000 * (LINGER_SECONDS if ends else 1 / show.game.render_fps))
        if show.finished:
            break
        if len(frames) > MAX_FRAMES + 1:  # the length was not known beforehand
            del frames[1::2], durations[1::2]
            stride *= 2
        if show.over:
            show.restart()
        else:
            show.advance(stride)
    if path.suffix.lower() == ".mp4":
        _write_video(frames, durations, show.game.render_fps, path)
    else:
        _write_gif(frames, durations, path)


def _write_video(frames: Sequence[Array], durations: Sequence[float], fps: int, path: Path) -> None:
    import imageio_ffmpeg

    with tempfile.TemporaryDirectory() as folder:  # so that FFmpeg never reads the user's name
        draft, (height, width, _) = Path(folder, "draft.mp4"), frames[0].shape
        video = imageio_ffmpeg.write_frames(
            draft, (width, height), fps=fps, quality=8, macro_block_size=2
        )
        video.send(None)
        for frame, milliseconds in zip(frames, durations, strict=True):
            for _ in range(round(milliseconds * fps / 1000)):
                video.send(frame.tobytes())
        video.close()
        with draft.open("rb") as encoded, atomic(path) as file:
            shutil.copyfileobj(encoded, file)


def _write_gif(frames: Sequence[Array], durations: Sequence[float], path: Path) -> None:
    # One palette for all frames keeps still areas identical, and so the file small.
    sample = np.concatenate([*frames[:: len(frames) // 6 + 1], frames[-1]])
    palette = Image.fromarray(sample).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (
        Image.fromarray(f).quantize(palette=palette, dither=Image.Dither.NONE) for f in frames
    )
    with atomic(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
