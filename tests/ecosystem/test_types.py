"""mypy catches a misspelt field of a kernel's world, player, memory, infos or parameters."""

import re
from pathlib import Path

from mypy import api

ROOT = Path(__file__).parents[2]
SLIPS = """
from gtrl_agents.learners.pursuit.game_q import GameQ, GameQParams
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.game import Seat
from gtrl_envs.pursuit.arena import Arena

class Careless(GameQ):
    def setup(self, seat: Seat[Arena], params: GameQParams) -> None:
        print(params.horizon, params.horizonz, seat.world.config.dtz)

    @kernel
    def act(self, world: Arena) -> None:
        world.n_alivez = world.n_pursuers + world.n_pursuerz + self.epsilonz
        print(world.pursuer.info.kdz, self.memory.visitz, self.squad.movez)
"""


def test_slips_are_caught(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    (path := tmp_path / "slips.py").write_text(SLIPS)
    report, _, _ = api.run([str(path)])
    assert sorted(re.findall(r'no attribute "(\w+)"', report)) == sorted(
        re.findall(r"\.(\w+z)\b", SLIPS)
    )
