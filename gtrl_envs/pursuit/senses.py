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
from gtrl_envs.pursuit.scenery import scan

RAY_CAP = 200.0
#: Where the parts of an observation start, and those of each other agent's block.
POSITION, VELOCITY, BLOCKED, ENCLOSURE, FIRST_RAY, OTHERS = 0, 2, 4, 5, 6, 6 + N_RAYS
BEARING, NEARNESS, THEIR_VELOCITY, ALIVE, PER_OTHER = 0, 2, 3, 5, 6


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
def turn_to(arena: Arena, i: int, watched: int) -> None:
    if arena.turns_to_target:
        (x, y), (to_x, to_y) = arena.place(i), arena.place(watched)
        arena.frame[i] = nearest_heading(to_x - x, to_y - y)


@inlined
def sense_self(arena: Arena, i: int, frame: int, seen: Array) -> tuple[float, float]:
    """An agent's position, velocity and rays. Returns the cosine and sine of the frame."""
    (x, y), velocity = arena.place(i), arena.velocity
    cos, sin, pace = COMPASS[UX, frame], COMPASS[UY, frame], 1 / arena.longest_step
    middle, scale = arena.size / 2, arena.position_scale
    _write_turned(seen, POSITION, (x - middle) * scale, (y - middle) * scale, cos, sin)
    _write_turned(seen, VELOCITY, velocity[i, 0] * pace, velocity[i, 1] * pace, cos, sin)
    _cast_rays(arena, i, frame, seen)
    return cos, sin


@inlined
def sense_other(
    arena: Arena, i: int, j: int, cos: float, sin: float, seen: Array, at: int
) -> float:
    """Write the block of agent `j`, and return its distance."""
    position, velocity, pace = arena.position, arena.velocity, 1 / arena.longest_step
    distance = arena.apart(i, j)
    bx, by, near = position[j, 0] - position[i, 0], position[j, 1] - position[i, 1], 1 / distance
    vx, vy = velocity[j, 0], velocity[j, 1]
    _write_turned(seen, at + BEARING, bx * near, by * near, cos, sin)
    _write_turned(seen, at + THEIR_VELOCITY, vx, vy, cos * pace, sin * pace)
    seen[at + NEARNESS], seen[at + ALIVE] = BODY * near, 1.0
    return distance


@inlined
def sense_all(arena: Arena, i: int, watched: int, cos: float, sin: float, seen: Array) -> None:
    """One block an agent: the watched one first, then the rest in order."""
    low, high = min(i, watched), max(i, watched)
    for rank in range(len(arena.alive) - 1):
        # The rest are counted in order, stepping over `i` and `watched`, which may be the same.
        j = rank - (watched != i)
        j += j >= low
        j = nonnegative(watched if rank == 0 and watched != i else j + (j >= high > low))
        at = OTHERS + PER_OTHER * rank
        if arena.alive[j] and arena.sees(i, j):
            sense_other(arena, i, j, cos, sin, seen, at)
        else:
            seen[at : at + PER_OTHER] = 0.0


@inlined
def sense(arena: Arena, i: int, seen: Array) -> None:
    """Turn the frame of a living agent that sees everyone, and fill its observation."""
    watched = nonnegative(arena.focus(i))
    turn_to(arena, i, watched)
    e = max(i, watched) - arena.n_pursuers
    seen[BLOCKED] = arena.blocked[e] / HEADINGS if e >= 0 else 0.0
    seen[ENCLOSURE] = arena.kc[e] if e >= 0 else 0.0
    cos, sin = sense_self(arena, i, nonnegative(arena.frame[i]), seen)
    sense_all(arena, i, watched, cos, sin, seen)
