"""Rewrites the manual's generated blocks, which stand between `<!-- name -->` and `<!-- /name -->`.

python -m docs.generate             the tables that come from the code
python -m docs.generate RESULTS     also those from the folder that `gtrl reproduce` wrote
"""

import re
import shutil
import sys
from pathlib import Path

from gymnasium import spaces

import gtrl_envs
from docs import api
from gtrl_agents import deep
from gtrl_agents.learners.neural.params import NeuralParams
from gtrl_agents.learners.tabular import TabularParams
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game, Space
from gtrl_experiments import catalogue
from gtrl_experiments.report import PAPERS
from gtrl_experiments.study import markdown_table
from gtrl_experiments.sweep import Sweep

DOCS = Path(__file__).parent


def filled(page: Path, name: str, text: str) -> str:
    block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    new, found = block.subn(lambda m: f"{m[1]}{text.strip()}\n{m[2]}", page.read_text("utf-8"))
    if not found:
        raise ValueError(f"{page} has no block called {name}")
    return new


def fill(page: Path, name: str, text: str) -> None:
    page.write_text(filled(page, name, text), "utf-8")


def parameter_table(config: Config) -> str:
    rows = [
        [f"`{name}`", f"`{default}`", *rest]
        for name, default, *rest in catalogue.parameters(config)
    ]
    width = 5 if any(row[4] for row in rows) else 4
    header = ["Name", "Default", "Allowed", "Meaning", "Origin"]
    return markdown_table(header[:width], [row[:width] for row in rows])


def at_a_glance(game: Game) -> str:
    roles = [
        [
            f"`{role.name}` × {role.count}",
            f"Observes `{_brief(role.observation_space)}`, plays `{_brief(role.action_space)}`. "
            f"By default `{role.opponent}` plays those that you do not.",
        ]
        for role in game.roles.values()
    ]
    tasks = [f"`{task.name}`" for task in gtrl_envs.tasks().values() if task.game == game.name]
    rows = [
        *roles,
        ["Gymnasium controls", f"`{game.control}`"],
        ["Episode", f"Up to {game.max_cycles:,} rounds"],
        ["[Benchmark](benchmark.md)", ", ".join(tasks)],
    ]
    return markdown_table(["The default game", f"`{gtrl_envs.games()[game.name]}`"], rows)


def _brief(space: Space) -> str:
    if isinstance(space, spaces.Box):
        return f"Box{space.shape}".replace(",)", ")")
    return f"MultiDiscrete({space.nvec.tolist()})" if space.shape else str(space)


def task_table() -> str:
    rows = [
        [
            f"`{task.name}`",
            task.summary,
            f"{task.frames:,}",
            task.metric,
            f"{task.random:g}",
            f"{task.top:g}, {task.top_is}" + f" (`{task.top_policy}`)" * bool(task.top_policy),
        ]
        for task in gtrl_envs.tasks().values()
    ]
    return markdown_table(["Name", "Task", "Frames", "Metric", "Random", "Top"], rows)


def from_code() -> dict[tuple[Path, str], str]:
    blocks = {
        (DOCS / "agents.md", "tabular"): parameter_table(TabularParams()),
        (DOCS / "outside-learners.md", "ppo-parameters"): parameter_table(deep.PpoParams()),
        (DOCS / "neural-learners.md", "neural"): parameter_table(NeuralParams()),
        (DOCS / "sweeps.md", "keys"): parameter_table(Sweep()),
        (DOCS / "benchmark.md", "tasks"): task_table(),
        (DOCS / "api.md", "api"): api.reference(),
    }
    for name in PAPERS:
        game, page = gtrl_envs.make_game(name), DOCS / f"{name}.md"
        blocks[page, "glance"] = at_a_glance(game)
        presets = [
            f"- `preset={preset!r}` sets {values}." for preset, values in catalogue.presets(game)
        ]
        blocks[page, "parameters"] = parameter_table(game.config) + "\n\n" + "\n".join(presets)
        rows = [
            [f"`{policy}`", role, does, settings]
            for role in game.roles
            for policy, does, settings in catalogue.policies(game, role, generic=False)
        ]
        blocks[page, "policies"] = markdown_table(
            ["Name", "Role", "What it does", "Parameters"], rows
        )
    return blocks


def from_results(results: Path) -> None:
    shutil.copy(results / "report.md", DOCS / "claims.md")
    shutil.rmtree(DOCS / "figures", ignore_errors=True)
    shutil.copytree(results / "figures", DOCS / "figures")
    for name in PAPERS:
        fill(
            DOCS / f"{name}.md",
            "results",
            (results / "tables" / name / "policies.md").read_text("utf-8"),
        )


if __name__ == "__main__":
    for (page, name), text in from_code().items():
        fill(page, name, text)
    for folder in sys.argv[1:]:
        from_results(Path(folder))
