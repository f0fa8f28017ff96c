"""`gtrl play`."""

from argparse import Namespace

import numpy as np
import pygame

from gtrl_envs.core.arrays import Bools
from gtrl_envs.core.compiler import kernel
from gtrl_envs.core.config import Config, Unused
from gtrl_envs.core.game import Seat
from gtrl_envs.core.player import Player
from gtrl_envs.play.lineup import place_named
from gtrl_envs.play.strategy import Strategy
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.render import screen_to_arena
from gtrl_envs.pursuit.steering import command
from gtrl_experiments.commands.common import game_of
from gtrl_experiments.lookup import Named, opponents, refusal
from gtrl_experiments.viewer import Playback, has_display, run_window

FPS = 15  # slow enough for a person to dodge
KEYS = "arrows, WASD or a held mouse button: steer   space: pause   n: next episode   q: quit"
PULLS = {
    (pygame.K_LEFT, pygame.K_a): (-1, 0),
    (pygame.K_RIGHT, pygame.K_d): (1, 0),
    (pygame.K_UP, pygame.K_w): (0, 1),
    (pygame.K_DOWN, pygame.K_s): (0, -1),
}


class Person(Player[Arena]):
    """Moves one agent where the keys or the mouse point."""

    interpreted = True

    def setup(self, seat: Seat[Arena], params: Config) -> None:
        config, pursues = seat.world.config, seat.role.name == "pursuer"
        self.agent = int(seat.agents[0]) + (0 if pursues else config.n_pursuers)
        self.full_step = config.pursuer_step if pursues else config.evader_step
        self.pull = np.zeros(2)

    def decide(self, moving: Bools) -> None:
        held, arena = pygame.key.get_pressed(), self.seat.world[0]
        pulls = [pull for keys, pull in PULLS.items() if any(held[key] for key in keys)]
        pull = np.sum([(0, 0), *pulls], axis=0) * self.full_step
        if pygame.mouse.get_pressed()[0]:
            pull = screen_to_arena(pygame.mouse.get_pos(), arena.size) - arena.position[self.agent]
        self.pull[:] = pull * min(1, self.full_step / max(np.hypot(*pull), 1e-9))

    @kernel
    def act(self, world: Arena) -> None:
        command(world, self.team, self.agents[0], self.agent, self.pull[0], self.pull[1])


def run(arguments: Namespace) -> None:
    game = game_of(arguments)
    if game.name != "pursuit":
        raise ValueError(f"only pursuit can be played by hand; try `gtrl watch {game.name}`")
    place = place_named(game, arguments.control or "evader")
    role, control = place.role, f"{place.role}_{place.agents[0]}"
    if not has_display():
        raise ValueError("play needs a display; `gtrl watch pursuit --record` works without one")
    chosen: dict[str, object] = {}
    if role == "evader" or game.roles[role].count > 1:
        chosen["pursuer"] = "som"
    you, settings = Named("", game, control), dict(arguments.settings)
    named = [Named.opponent(text, you).taking(settings) for text in arguments.opponent]
    for name in settings.keys() - {key for each in named for key in each.settings}:
        raise refusal(name, settings, named) if named else Unused("--with", "without --opponent")
    chosen |= opponents(named, lambda each: each.ready(arguments.seed, progress=True)) or {}
    person = Strategy("you", Person, Person.parameters(), game.name, role)
    show = Playback(game, person, control, chosen, arguments.seed)
    show.renderer.marked = show.simulation.players[0].agent  # type: ignore[attr-defined]
    print(f"You are {control}. Move to start.\n{KEYS}", flush=True)
    run_window(show, FPS, steered=True)
