"""Draws an episode's obstacles and starting positions."""

from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import (
    HALF_X,
    HALF_Y,
    RADIUS,
    ROUNDING,
    X,
    Y,
    gap_to,
    gap_to_box,
    norm,
)
from gtrl_envs.pursuit.scenery import clearance

CORRIDOR = 50.0  # between obstacles, and between an obstacle and a wall
FROM_OPPONENTS, FROM_ALLIES = 150.0, 40.0
#: No two drawn obstacles whose centres are farther apart than this can narrow a corridor.
OUT_OF_THE_WAY = 200.0

TRIES = 300  # for one obstacle or agent, before the whole layout is drawn again
#: A setting is accepted if `PROBE_SUCCESSES` of `PROBES` layouts succeed. At that rate, the chance
#: that a reset fails `LAYOUTS` times running is far below 1e-20.
PROBES, PROBE_SUCCESSES, LAYOUTS = 200, 10, 10_000
#: A crowd is slow to lay out, and its layouts differ little, so it gets fewer.
CROWD_PROBES, CROWD_SUCCESSES = 4, 2


@kernel
def lay_out(arena: Arena) -> None:
    for _ in range(LAYOUTS):
        if try_layout(arena):
            return
    raise ValueError("no room for the obstacles around these positions: reduce `obstacles`")


@entry
def is_roomy(arena: Arena, probes: int, needed: int) -> bool:
    successes = 0
    for _ in range(probes):
        successes += try_layout(arena)
        if successes == needed:
            return True
    return False


@kernel
def try_layout(arena: Arena) -> bool:
    arena.forget_places()
    for o in range(arena.n_drawn):
        if not _place_obstacle(arena, o):
            return False
        arena.note_place(o, arena.obstacles[X, o], arena.obstacles[Y, o])
    arena.sort_obstacles()
    arena.forget_places()
    for i in range(len(arena.alive) - 1, -1, -1):  # evaders first, as they need more room
        if len(arena.start):
            arena.position[i, 0], arena.position[i, 1] = arena.start[i, 0], arena.start[i, 1]
        elif not _place_agent(arena, i):
            return False
        arena.note_place(i, arena.position[i, 0], arena.position[i, 1])
    if not len(arena.start):
        arena.sort_agents()
    return True


@kernel
def _place_obstacle(arena: Arena, o: int) -> bool:
    """The shape is drawn once, and only its place retried, so that crowding favours no shape."""
    obstacles, nature = arena.obstacles, arena.nature
    circle = nature.uniform() < 0.5
    obstacles[ROUNDING, o] = nature.between(20.0, 50.0) if circle else 0.0
    for half in (HALF_X, HALF_Y):
        obstacles[half, o] = 0.0 if circle else nature.between(30.0, 100.0) / 2
    for _ in range(TRIES):
        for centre, half in ((X, HALF_X), (Y, HALF_Y)):
            margin = CORRIDOR + obstacles[half, o] + obstacles[ROUNDING, o]
            obstacles[centre, o] = nature.between(margin, arena.size - margin)
        if _stands_apart(arena, o):
            return True
    return False


@inlined
def _stands_apart(arena: Arena, o: int) -> bool:
    obstacles = arena.obstacles
    for k in arena.near(obstacles[X, o], obstacles[Y, o], OUT_OF_THE_WAY, 0, o):
        other = arena.pick(k)
        dx, dy = obstacles[X, o] - obstacles[X, other], obstacles[Y, o] - obstacles[Y, other]
        half_x = obstacles[HALF_X, o] + obstacles[HALF_X, other]
        half_y = obstacles[HALF_Y, o] + obstacles[HALF_Y, other]
        roundings = obstacles[ROUNDING, o] + obstacles[ROUNDING, other]
        if gap_to_box(dx, dy, half_x, half_y, roundings) < CORRIDOR:
            return False
    for i in range(len(arena.start)):
        if gap_to(obstacles, o, arena.start[i, 0], arena.start[i, 1]) < RADIUS:
            return False
    return True


@kernel
def _place_agent(arena: Arena, i: int) -> bool:
    n, position, nature, cells = arena.n_pursuers, arena.position, arena.nature, arena.home_cells
    needed = arena.start_clearance / (2 if i < n else 1)
    for _ in range(TRIES):
        cell = nature.below(len(cells))
        x = cells[cell, 0] + arena.cell_size * nature.uniform()
        y = cells[cell, 1] + arena.cell_size * nature.uniform()
        if clearance(arena, x, y) < needed:
            continue
        apart = True
        for k in arena.near(x, y, FROM_OPPONENTS, i + 1, len(position)):
            j = arena.pick(k)
            spacing = FROM_ALLIES if (i < n) == (j < n) else FROM_OPPONENTS
            apart &= norm(x - position[j, 0], y - position[j, 1]) >= spacing
        if apart:
            position[i, 0], position[i, 1] = x, y
            return True
    return False
