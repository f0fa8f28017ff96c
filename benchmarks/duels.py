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
ROUNDS, SECONDS = 7, 0.4


class Duel(NamedTuple):
    path: str
    ours: str
    peer_name: str
    peer: str
    #: The file in `requirements` that the peer's environment is built from.
    environment: str
    unit: str
    target: float


# fmt: off
DUELS = [
    Duel("Pursuit, parallel", "pursuit_parallel", "mpe2 simple_tag", "mpe_parallel", "farama", "steps", 40),
    Duel("Pursuit, AEC", "pursuit_aec", "mpe2 simple_tag", "mpe_aec", "farama", "steps", 15),
    Duel("Pursuit, batch of 1,024", "pursuit_batch", "JaxMARL simple_tag", "jaxmarl", "jaxmarl", "steps", 2),
    Duel("Pursuit, rgb_array", "pursuit_frames", "mpe2 simple_tag", "mpe_frames", "farama", "frames", 1),
    Duel("Handover, gym.make", "handover_gymnasium", "mobile-env", "mobile_env", "mobile", "steps", 150),
    Duel("Jamming, gym.make", "jamming_gymnasium", "CartPole", "cartpole", "farama", "steps", 1.5),
    Duel("Crowdsensing, gym.make", "crowdsensing_gymnasium", "CartPole", "cartpole", "farama", "steps", 0.8),
    Duel("Dilemma, parallel", "dilemma_parallel", "a do-nothing env", "do_nothing", "farama", "steps", 0.5),
    Duel("Dilemma, training SARSA", "dilemma_training", "EGTtools", "egttools", "egttools", "updates", 30),
    Duel("Jamming, training SARSA(λ)", "jamming_training", "MushroomRL", "mushroom", "mushroom", "updates", 200),
    Duel("Handover, training Q", "handover_training", "OpenSpiel", "openspiel", "openspiel", "updates", 200),
]
PPO = Duel("PPO on pursuit", "pursuit_ppo_share", "mpe2 via SuperSuit", "mpe_ppo_share", "farama", "", 0.15)
# fmt: on


def interpreter(environment: str) -> Path:
    """The Python of a peer's own environment, built on first use."""
    folder = ROOT / f".venv-{environment}"
    python = folder / "bin" / "python"
    if not (folder / "made").exists():
        venv.create(folder, symlinks=True, with_pip=True)
        requirements = ROOT / "benchmarks" / "requirements" / f"{environment}.txt"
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


if __name__ == "__main__":
    for each in [*DUELS, PPO]:
        if all(word in each.ours for word in sys.argv[1:]):
            ours, theirs = np.median(fight(each), axis=0)
            print(
                f"{each.path}: {ours:,.2f} against {theirs:,.2f}, {ours / theirs:.2f}× ({each.target})"
            )
