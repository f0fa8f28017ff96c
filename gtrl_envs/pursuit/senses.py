"""What each agent observes, in a frame that may turn towards its target."""

from gtrl_envs.core.arrays import Array
from gtrl_envs.core.compiler import inlined, nonnegative
from gtrl_envs.jit.lanes import load, scratch, store
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import (
    BODY,
    COMPASS,
    HEADINGS,
    N_RAYS,
    RAY_LANES,
    RAYS,
    UX,
    UY,
    nearest_heading,
)
from gtrl_envs.pursuit.manager import IDLE, nearest_opponent
from gtrl_envs.pursuit.scenery import scan

RAY_CAP = 200.0
#: Where the parts of an observation start, and those of each other agent's block.
POSITION, VELOCITY, BLOCKED, ENCLOSURE, FIRST_RAY, OTHERS = 0, 2, 4, 5, 6, 6 + N_RAYS
BEARING, NEARNESS, THEIR_VELOCITY, ALIVE, PER_OTHER = 0, 2, 3, 5, 6


@inlined
def focus(arena: Arena, i: int) -> int:
    """The agent that `i` attends to: its target, or else its nearest opponent."""
    if i < arena.n_pursuers and arena.target[i] != IDLE:
        return int(arena.n_pursuers + arena.target[i])
    return nearest_opponent(arena, i)


@inlined
def _write_turned(seen: Array, at: int, x: float, y: float, cos: float, sin: float) -> None:
    seen[at], seen[at + 1] = x * cos + y * sin, y * cos - x * sin


@inlined
def _cast_rays(arena: Arena, i: int, frame: int, seen: Array) -> None:
    rays = scratch(RAY_LANES, RAYS)
    x, y = arena.position[i, 0], arena.position[i, 1]
    arena.clearance[i] = scan(arena, x, y, RAYS[frame], RAY_CAP, rays)
    # The four spare lanes land on the first agent's block, which is written next.
    store(seen, FIRST_RAY, load(rays, 0) * (1 / RAY_CAP))


@inlined
def sense(arena: Arena, i: int, seen: Array) -> None:
    """Turn a living agent's frame, and fill its observation."""
    position, velocity = arena.position, arena.velocity
    x, y, watched = position[i, 0], position[i, 1], nonnegative(focus(arena, i))
    if arena.turns_to_target:
        arena.frame[i] = nearest_heading(position[watched, 0] - x, position[watched, 1] - y)
    frame = nonnegative(arena.frame[i])
    cos, sin, pace = COMPASS[UX, frame], COMPASS[UY, frame], 1 / arena.longest_step

    middle, scale = arena.size / 2, arena.position_scale
    _write_turned(seen, POSITION, (x - middle) * scale, (y - middle) * scale, cos, sin)
    _write_turned(seen, VELOCITY, velocity[i, 0] * pace, velocity[i, 1] * pace, cos, sin)
    hunted = max(i, watched)
    known = hunted >= arena.n_pursuers and arena.distance[i, hunted] <= arena.sensor_range
    seen[BLOCKED] = arena.blocked[hunted - arena.n_pursuers] / HEADINGS if known else 0.0
    seen[ENCLOSURE] = arena.kc[hunted - arena.n_pursuers] if known else 0.0
    _cast_rays(arena, i, frame, seen)
    _sense_others(arena, i, watched, cos, sin, seen)


@inlined
def _sense_others(arena: Arena, i: int, watched: int, cos: float, sin: float, seen: Array) -> None:
    """One block an agent: the watched one first, then the rest in order."""
    position, velocity, pace = arena.position, arena.velocity, 1 / arena.longest_step
    x, y, sensor_range = position[i, 0], position[i, 1], arena.sensor_range
    low, high = min(i, watched), max(i, watched)
    for rank in range(len(position) - 1):
        j = rank - (watched != i)
        j += j >= low
        j = nonnegative(watched if rank == 0 and watched != i else j + (j >= high > low))
        at, distance = OTHERS + PER_OTHER * rank, arena.distance[i, j]
        if arena.alive[j] and distance <= sensor_range:
            near = 1 / distance
            bx, by, vx, vy = position[j, 0] - x, position[j, 1] - y, velocity[j, 0], velocity[j, 1]
            _write_turned(seen, at + BEARING, bx * near, by * near, cos, sin)
            _write_turned(seen, at + THEIR_VELOCITY, vx, vy, cos * pace, sin * pace)
            seen[at + NEARNESS], seen[at + ALIVE] = BODY * near, 1.0
        else:
            seen[at : at + PER_OTHER] = 0.0
