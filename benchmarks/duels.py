"""Each of our paths beside its peer: one core, one run, taking turns."""

import os
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parents[1]
REQUIREMENTS = ROOT / "benchmarks" / "requirements"
ROUNDS, SECONDS = 7, 0.4


class Duel(NamedTuple):
    path: str
    peer_name: str
    target: float
    #: The workloads' names in `ours` and `peers`.
    ours: str
    peer: str
    unit: str = "steps"

    @property
    def environment(self) -> str:
        """A peer with no requirements of its own shares those of Farama's packages."""
        name = self.peer.partition("_")[0]
        return name if (REQUIREMENTS / f"{name}.txt").exists() else "farama"


MPE, K_STEP = "mpe2 simple_tag", "Jamming, training SARSA(λ)"
DUELS = [
    Duel("Pursuit, parallel", MPE, 40, "pursuit_parallel", "mpe_parallel"),
    Duel("Pursuit, AEC", MPE, 15, "pursuit_aec", "mpe_aec"),
    Duel("Pursuit, batch of 1,024", "JaxMARL simple_tag", 2, "pursuit_batch", "jaxmarl"),
    Duel("Pursuit, rgb_array", MPE, 1, "pursuit_frames", "mpe_frames", "frames"),
    Duel("Handover, gym.make", "mobile-env", 150, "handover_gymnasium", "mobile"),
    Duel("Jamming, gym.make", "CartPole", 1.5, "jamming_gymnasium", "cartpole"),
    Duel("Crowdsensing, gym.make", "CartPole", 0.8, "crowdsensing_gymnasium", "cartpole"),
    Duel("Dilemma, parallel", "a do-nothing env", 0.5, "dilemma_parallel", "do_nothing"),
    Duel("Dilemma, training SARSA", "EGTtools", 30, "dilemma_training", "egttools", "updates"),
    Duel(K_STEP, "MushroomRL, an MDP", 200, "jamming_training", "mushroom_mdp", "updates"),
    Duel(K_STEP, "MushroomRL, a grid", 200, "jamming_training", "mushroom_grid", "updates"),
    Duel("Handover, training Q", "OpenSpiel", 200, "handover_training", "openspiel", "updates"),
]
PPO = Duel("PPO on pursuit", MPE, 0.15, "pursuit_ppo_share", "mpe_ppo_share")


def interpreter(environment: str) -> Path:
    """The Python of a peer's own environment, built on first use."""
    folder = ROOT / f".venv-{environment}"
    python = folder / "bin" / "python"
    if not (folder / "made").exists():
        venv.create(folder, symlinks=True, with_pip=True)
        requirements = REQUIREMENTS / f"{environment}.txt"
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
        (folder / "made").touch()
    return python


@contextmanager
def _worker(python: Path | str, workload: str) -> Iterator[subprocess.Popen[str]]:
    command = [python, "-W", "ignore", "-m", "benchmarks.timing", workload]
    settings = os.environ | {"OMP_NUM_THREADS": "1", "SDL_VIDEODRIVER": "dummy"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=settings, text=True, **pipes) as process:
        yield process


def _ask(worker: subprocess.Popen[str]) -> float:
    print(SECONDS, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def fight(duel: Duel) -> np.ndarray:
    """Our rate and the peer's, one row a round. A first round, while both warm up, is dropped."""
    with (
        _worker(sys.executable, f"ours:{duel.ours}") as ours,
        _worker(interpreter(duel.environment), f"peers:{duel.peer}") as peer,
    ):
        return np.array([(_ask(ours), _ask(peer)) for _ in range(1 + ROUNDS)])[1:]


if __name__ == "__main__":  # only the duels whose workload's name has all the given words
    for each in [*DUELS, PPO]:
        if all(word in each.ours for word in sys.argv[1:]):
            ours, theirs = np.median(fight(each), axis=0)
            print(f"{each.path}: {ours:,.2f} against {theirs:,.2f}, {ours / theirs:.2f}×")
