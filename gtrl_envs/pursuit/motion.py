"""Simultaneous movement. Everyone travels a straight line over the time from 0 to 1."""

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import APPROACH, BODY, NEVER, norm, slide_to_disc
from gtrl_envs.pursuit.scenery import free

#: Contacts this close in time are one event, so that no agent gains from its index.
SIMULTANEOUS = 1e-12


@kernel
def move(arena: Arena) -> None:
    """Carry out `arena.stride`, leaving the displacements achieved in `arena.velocity`."""
    position, stride, stop = arena.position, arena.stride, arena.stop
    for i in range(len(stop)):
        stop[i] = 1.0
        length = norm(stride[i, 0], stride[i, 1])
        if length > max(arena.clearance[i], 0.0):
            ux, uy = stride[i, 0] / length, stride[i, 1] / length
            stop[i] = free(arena, position[i, 0], position[i, 1], ux, uy, length) / length
    n_pairs = _list_close_pairs(arena)
    if n_pairs:
        _stop_at_contacts(arena, n_pairs)
    for i in range(len(stop)):
        for axis in range(2):
            arena.velocity[i, axis] = stride[i, axis] * stop[i]
            position[i, axis] += arena.velocity[i, axis]


@inlined
def _list_close_pairs(arena: Arena) -> int:
    n_pairs, reach = 0, BODY + 2 * arena.longest_step
    for i in range(len(arena.alive)):
        for j in range(i):
            if arena.distance[i, j] < reach and arena.alive[i] and arena.alive[j]:
                arena.pairs[n_pairs, 0], arena.pairs[n_pairs, 1] = i, j
                n_pairs += 1
    return n_pairs


@kernel
def _stop_at_contacts(arena: Arena, n_pairs: int) -> None:
    """Go from event to event. Each stops someone, so there are at most as many as agents."""
    stop, now = arena.stop, 0.0
    while True:
        upcoming = NEVER
        for i in range(len(stop)):
            arena.contact[i] = NEVER
            upcoming = min(upcoming, stop[i] if stop[i] > now else NEVER)
        if upcoming == NEVER:
            return
        for pair in range(n_pairs):
            _foresee_contact(arena, arena.pairs[pair, 0], arena.pairs[pair, 1], now)
        for time in arena.contact:
            upcoming = min(upcoming, time)
        for i in range(len(stop)):
            if arena.contact[i] <= upcoming + SIMULTANEOUS:
                stop[i] = min(stop[i], upcoming)
        now = upcoming


@inlined
def _course(arena: Arena, i: int, now: float) -> tuple[float, float, float, float]:
    """Where an agent is now, and its velocity."""
    vx, vy = arena.stride[i, 0], arena.stride[i, 1]
    travelled, moving = min(now, arena.stop[i]), arena.stop[i] > now
    x, y = arena.position[i, 0] + vx * travelled, arena.position[i, 1] + vy * travelled
    return x, y, vx * moving, vy * moving


@inlined
def _foresee_contact(arena: Arena, i: int, j: int, now: float) -> None:
    """If the two will touch, note the time for whichever is then moving towards the other."""
    xi, yi, vxi, vyi = _course(arena, i, now)
    xj, yj, vxj, vyj = _course(arena, j, now)
    dx, dy, wx, wy = xi - xj, yi - yj, vxi - vxj, vyi - vyj
    speed = norm(wx, wy)
    if speed == 0:
        return
    delay = slide_to_disc(dx, dy, wx / speed, wy / speed, BODY) / speed
    if delay <= 1:
        dx, dy = dx + wx * delay, dy + wy * delay
        if -(dx * vxi + dy * vyi) > APPROACH:
            arena.contact[i] = min(arena.contact[i], now + delay)
        if dx * vxj + dy * vyj > APPROACH:
            arena.contact[j] = min(arena.contact[j], now + delay)
