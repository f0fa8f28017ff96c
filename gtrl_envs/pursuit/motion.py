"""Simultaneous movement. Everyone travels a straight line over the time from 0 to 1."""

from collections.abc import Iterable

from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import APPROACH, BODY, NEVER, norm, slide_to_disc
from gtrl_envs.pursuit.scenery import free

#: Contacts this close in time are one event, so that no agent gains from its index.
SIMULTANEOUS = 1e-12
#: Discs whose edges are this near touch.
TOUCHING = 1e-6


@inlined
def stop_at_scenery(arena: Arena) -> None:
    """Set the time at which each agent's `stride` would end, were it alone."""
    position, stride, stop = arena.position, arena.stride, arena.stop
    for i in range(len(stop)):
        stop[i] = 1.0
        length = norm(stride[i, 0], stride[i, 1])
        if length > max(arena.clearance[i], 0.0):
            ux, uy = stride[i, 0] / length, stride[i, 1] / length
            stop[i] = free(arena, position[i, 0], position[i, 1], ux, uy, length) / length


@inlined
def advance(arena: Arena) -> None:
    """Move everyone until their `stop`, leaving the displacements in `arena.velocity`."""
    position, stride, stop = arena.position, arena.stride, arena.stop
    for i in range(len(stop)):
        for axis in range(2):
            arena.velocity[i, axis] = stride[i, axis] * stop[i]
            position[i, axis] += arena.velocity[i, axis]


@inlined
def contact_reach(arena: Arena) -> float:
    """Agents farther apart than this cannot touch within a step."""
    return BODY + 2 * arena.longest_step + TOUCHING


@inlined
def list_close_pairs(arena: Arena) -> int:
    n_pairs, reach = 0, contact_reach(arena)
    for i in range(len(arena.alive)):
        for j in range(i):
            if arena.distance[i, j] < reach and arena.alive[i] and arena.alive[j]:
                arena.pairs[n_pairs, 0], arena.pairs[n_pairs, 1] = i, j
                n_pairs += 1
    return n_pairs


@kernel
def stop_at_contacts(arena: Arena, agents: Iterable[int], n_pairs: int) -> None:
    """Go from event to event. Each stops someone, so there are at most as many as agents."""
    stop, now = arena.stop, 0.0
    while True:
        upcoming = NEVER
        for i in agents:
            arena.contact[i] = NEVER
            upcoming = min(upcoming, stop[i] if stop[i] > now else NEVER)
        if upcoming == NEVER:
            break
        for pair in range(n_pairs):
            _foresee_contact(arena, arena.pairs[pair, 0], arena.pairs[pair, 1], now)
        for i in agents:
            upcoming = min(upcoming, arena.contact[i])
        for i in agents:
            if arena.contact[i] <= upcoming + SIMULTANEOUS:
                stop[i] = min(stop[i], upcoming)
        now = upcoming
    for pair in range(n_pairs if len(arena.touched) else 0):
        _note_touch(arena, arena.pairs[pair, 0], arena.pairs[pair, 1])


@inlined
def _note_touch(arena: Arena, i: int, j: int) -> None:
    """A contact stops one of the two, so look at those moments: an evader may then run on."""
    if j < arena.n_pursuers <= i:
        for time in (arena.stop[i], arena.stop[j]):
            (xi, yi, _, _), (xj, yj, _, _) = _course(arena, i, time), _course(arena, j, time)
            arena.touched[i - arena.n_pursuers] |= norm(xi - xj, yi - yj) < BODY + TOUCHING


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
