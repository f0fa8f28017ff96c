"""Makes the API reference from the docstrings. It reads the source, so needs none of the extras."""

import ast
import importlib.util
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

Definition = ast.FunctionDef | ast.ClassDef
#: The public names of each module; where there are none, those of its `__all__`.
PUBLIC = {
    "gtrl_envs": "",
    "gtrl_envs.views.base": "View",
    "gtrl_envs.views.batch": "BatchEnv",
    "gtrl_envs.sb3": "make_vec_env GameVecEnv",
    "gtrl_envs.torchrl": "make_env",
    "gtrl_envs.benchmarl": "GameTask",
    "gtrl_envs.jax": "make_env GameEnv",
    "gtrl_agents": "",
    "gtrl_agents.statistics": "proportion",
    "gtrl_agents.deep": "",
    "gtrl_experiments.benchmark": "",
    "gtrl_experiments.store": "read_record",
    "gtrl_baselines.slice_handover": "solve Plan",
    "gtrl_baselines.crowdsensing": "",
    "gtrl_envs.crowdsensing.config": "CrowdsensingConfig",
    "gtrl_baselines.anti_jamming": "",
    "gtrl_baselines.network_dilemma": "social_optimum background_cooperation long_run_reward",
    "gtrl_envs.core.game": "Game Role World Team Seat",
    "gtrl_envs.core.config": "Config real whole flag choice custom max_cycles",
    "gtrl_envs.core.compiler": "kernel",
    "gtrl_envs.core.player": "Player",
    "gtrl_envs.core.codec": "Codec",
    "gtrl_envs.drawing.renderer": "Renderer",
    "gtrl_baselines": "",
}
#: Members that only the package's own modules use.
INTERNAL = {"lent_to", "live", "metadata", "restart", "checkpoint", "environment"}


@cache
def _source(module: str) -> tuple[ast.Module, list[str]]:
    top, *rest = module.split(".")
    stem = Path(importlib.util.find_spec(top).origin).parent.joinpath(*rest)
    text = (stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")).read_text("utf-8")
    return ast.parse(text), text.splitlines()


def _find(module: str, name: str) -> tuple[Definition, list[str]] | None:
    """Follows imports to the definition, and gives its file's lines. None for a constant."""
    tree, lines = _source(module)
    for node in tree.body:
        if isinstance(node, Definition) and node.name == name:
            return node, lines
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return _find(node.module, name)
    return None


def definitions(module: str) -> Iterator[tuple[Definition, list[str]]]:
    assigned = (node for node in _source(module)[0].body if isinstance(node, ast.Assign))
    exported = [ast.literal_eval(n.value) for n in assigned if ast.unparse(n.targets) == "__all__"]
    return filter(None, (_find(module, name) for name in PUBLIC[module].split() or exported[0]))


def _parameters(function: ast.FunctionDef) -> str:
    arguments = ast.parse(f"def f({ast.unparse(function.args)}): ...").body[0].args
    for argument in ast.walk(arguments):
        argument.annotation = None
    return f"({re.sub(r'^(self|cls)(, )?', '', ast.unparse(arguments))})"


def _prose(node: Definition) -> str:
    """The docstring, in which a line that opens with "name:" becomes a bullet."""
    text = re.sub(r"\n +", " ", ast.get_docstring(node) or "")
    return re.sub(r"^([a-z_]+(?:, [a-z_]+)*):", r"- `\1`:", text, flags=re.MULTILINE)


def _is_public(method: ast.FunctionDef) -> bool:
    return method.name[0] != "_" and method.name not in INTERNAL and bool(ast.get_docstring(method))


def _members(cls: ast.ClassDef, lines: list[str]) -> Iterator[str]:
    """Its fields, each with the comment above it, and its methods that have a docstring."""
    for node in cls.body:
        if isinstance(node, ast.AnnAssign) and (name := ast.unparse(node.target)) not in INTERNAL:
            above = re.search(r"(?:^ +#:.*\n)*\Z", "\n".join(lines[: node.lineno - 1]) + "\n", re.M)
            comment = " ".join(above[0].replace("#:", "").split())
            if not isinstance(node.value, ast.Call) or comment:  # parameters have their own tables
                yield f"- `{name}`: {comment}" if comment else f"- `{name}`"
        elif isinstance(node, ast.FunctionDef) and _is_public(node):
            called = not any("property" in ast.unparse(each) for each in node.decorator_list)
            text = _prose(node).replace("\n", "\n  ").replace("\n  \n", "\n\n")
            yield f"- `{node.name}{_parameters(node) if called else ''}`: {text}"


def _entry(node: Definition, lines: list[str]) -> str:
    if isinstance(node, ast.FunctionDef):
        return f"### `{node.name}`\n\n`{node.name}{_parameters(node)}`\n\n{_prose(node)}"
    made = [n for n in node.body if isinstance(n, ast.FunctionDef) and n.name == "__init__"]
    parts = [f"### `{node.name}`", *(f"`{node.name}{_parameters(n)}`" for n in made), _prose(node)]
    members = "\n".join(_members(node, lines))
    return "\n\n".join([*parts, *(["Members:", members] if members else [])])


def reference() -> str:
    """Raises at a public name that has no docstring."""
    sections = []
    for module in PUBLIC:
        found = list(definitions(module))
        if bare := [node.name for node, _ in found if not ast.get_docstring(node)]:
            raise ValueError(f"{module} has public names with no docstring: {bare}")
        sections += [f"## {module}", *(_entry(*each) for each in found)]
    return "\n\n".join(sections)
