"""`watch` and `play` in a real window, on a virtual screen. They need Xvfb and xdotool."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from gtrl_envs.drawing.palette import VERMILION


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "720x752x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


class Desk:
    def __init__(self, display):
        self.display = display
        self.environment = {k: v for k, v in os.environ.items() if k != "SDL_VIDEODRIVER"}
        self.environment["DISPLAY"] = display

    def do(self, *words):
        subprocess.run(["xdotool", *words], env=self.environment, check=True, timeout=30)

    def screen(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display))

    def until(self, condition):
        for _ in range(900):
            if condition(picture := self.screen()):
                return picture
            time.sleep(0.1)
        pytest.fail("the window never showed what was expected")

    def still(self):
        """The picture, once it has stopped changing."""
        return self.until(lambda before: time.sleep(0.6) or (before == self.screen()).all())

    @contextmanager
    def gtrl(self, *words):
        command = [sys.executable, "-m", "gtrl_experiments", *words]
        with subprocess.Popen(
            command, env=self.environment, stderr=subprocess.PIPE, text=True
        ) as program:
            try:
                self.until(lambda picture: (picture == VERMILION).all(axis=2).any())
                yield program
                assert program.wait(60) == 0
                assert "Traceback" not in program.stderr.read()
            finally:
                program.kill()


def evader_x(picture):
    return np.median(np.nonzero((picture == VERMILION).all(axis=2))[1])


def test_watch_answers_keys(display):
    desk = Desk(display)
    with desk.gtrl("watch", "pursuit", "--policy", "greedy") as program:
        desk.do("key", "space")
        for key in ("period", "n"):
            paused = desk.still()
            desk.do("key", key)
            desk.until(lambda picture, paused=paused: (picture != paused).any())
        paused = desk.still()
        desk.do("key", "Up", "space")
        desk.until(lambda picture: (picture[:720] != paused[:720]).any())
        program.terminate()  # SDL turns this into the same event as the close button


def test_play_follows_keys_and_mouse(display):
    desk = Desk(display)
    with desk.gtrl("play", "pursuit", "--set", "obstacles=0", "--opponent", "random"):
        start = evader_x(desk.still())
        key, sign = ("Left", -1) if start > 360 else ("d", 1)
        desk.do("keydown", key)
        desk.until(lambda picture: sign * (evader_x(picture) - start) > 40)
        desk.do("keyup", key, "mousemove", str(int(start)), "360", "mousedown", "1")
        desk.until(lambda picture: abs(evader_x(picture) - start) < 12)
        desk.do("mouseup", "1", "key", "q")
