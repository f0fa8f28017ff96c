"""Each of our paths beside its peer: one core, one run, taking turns."""

import os
import re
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
    #: The workloads' names in `ours` and `peers`, or else "module:name".
    ours: str
    peer: str
    unit: str = "steps"

    @property
    def environment(self) -> str:
        """A peer with no requirements of its own shares those of Farama's packages."""
        name = re.split("[_:]", self.peer)[0]
        return name if (REQUIREMENTS / f"{name}.txt").exists() else "farama"


MPE, K_STEP = "mpe2 simple_tag", "Jamming, training SARSA(λ)"
DUELS = [
    Duel("Pursuit, parallel", MPE, "pursuit_parallel", "mpe_parallel"),
    Duel("Pursuit, AEC", MPE, "pursuit_aec", "mpe_aec"),
    Duel("Pursuit, batch of 1,024", "JaxMARL simple_tag", "pursuit_batch", "jaxmarl"),
    Duel("Pursuit, rgb_array", MPE, "pursuit_frames", "mpe_frames", "frames"),
    Duel("Pursuit of 960 agents, batch", "MAgent2's grid", "crowd:batch", "magent:grid", "samples"),
    Duel("Pursuit of 960, parallel", "MAgent2", "crowd:parallel", "magent:parallel", "samples"),
    Duel("Handover, 5 moving users", "mobile-env", "mobility:small", "mobile"),
    Duel("Handover, 30 moving users", "mobile-env", "mobility:large", "mobile:large"),
    Duel("Handover, gym.make", "mobile-env", "handover_gymnasium", "mobile"),
    Duel("Jamming, gym.make", "CartPole", "jamming_gymnasium", "cartpole"),
    Duel("Crowdsensing, gym.make", "CartPole", "crowdsensing_gymnasium", "cartpole"),
    Duel("Dilemma, parallel", "a do-nothing env", "dilemma_parallel", "do_nothing"),
    Duel("Dilemma, training SARSA", "EGTtools", "dilemma_training", "egttools", "updates"),
    Duel(K_STEP, "MushroomRL, an MDP", "jamming_training", "mushroom_mdp", "updates"),
    Duel(K_STEP, "MushroomRL, a grid", "jamming_training", "mushroom_grid", "updates"),
    Duel("Handover, training Q", "OpenSpiel", "handover_training", "openspiel", "updates"),
]
PPO = Duel("PPO on pursuit", MPE, "pursuit_ppo_share", "mpe_ppo_share")


def brief(rate: float) -> str:
    suffix, scale = next(pair for pair in (("M", 1e6), ("k", 1e3), ("", 1)) if rate >= pair[1])
    return f"{rate / scale:.3g}{suffix}"


def interpreter(environment: str) -> Path:
    """The Python of a peer's own environment, built on first use."""
    folder = ROOT / f".venv-{environment}"
    python = folder / "bin" / "python"
    if not (folder / "made").exists():
        venv.create(folder, symlinks=True, with_pip=True)
        requirements = REQUIREMENTS / f"{environment}.txt"
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "-r", requirements], cwd=ROOT, check=True
        )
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
        _worker(sys.executable, duel.ours if ":" in duel.ours else f"ours:{duel.ours}") as ours,
        _worker(
            interpreter(duel.environment), duel.peer if ":" in duel.peer else f"peers:{duel.peer}"
        ) as peer,
    ):
        return np.array([(_ask(ours), _ask(peer)) for _ in range(1 + ROUNDS)])[1:]


if __name__ == "__main__":  # only the duels whose workload's name has all the given words
    for each in [*DUELS, PPO]:
        if all(word in each.ours for word in sys.argv[1:]):
            ours, theirs = np.median(fight(each), axis=0)
            print(f"{each.path}: {ours:,.2f} against {theirs:,.2f}, {ours / theirs:.2f}×")
