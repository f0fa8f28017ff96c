"""How tightly an evader is held: blocked headings, closed rings, and the payoff's three terms."""

from gtrl_envs.core.arrays import Floats
from gtrl_envs.core.compiler import inlined, kernel
from gtrl_envs.jit.lanes import WIDTH, Reals, count, load, scratch, store, total
from gtrl_envs.pursuit.arena import Arena
from gtrl_envs.pursuit.geometry import BODY, COMPASS, HEADINGS, UX, UY
from gtrl_envs.pursuit.scenery import scan, shorten

#: The distance beyond touching at which a pursuer's part of Kd has halved.
HALF_THREAT = 200.0


@inlined
def closeness(distance: Reals) -> Reals:
    """One pursuer's part of Kd."""
    return HALF_THREAT / (HALF_THREAT + distance - BODY)


@inlined
def closing(vx: Reals, vy: Reals, bx: float, by: float, full_step: float) -> Reals:
    """One pursuer's part of Kv. `b` is the unit vector from the evader to it."""
    return (1 - (vx * bx + vy * by) / full_step) / 2


@inlined
def open_by_scenery(openness: Floats, free: Floats, escape_length: float) -> None:
    """Start each heading's openness, from 0 to 1, at what walls and obstacles leave of it."""
    scale = 1 / (2 * escape_length)
    for k in range(0, HEADINGS, WIDTH):
        store(openness, k, min(load(free, k) * scale, 1.0))


@inlined
def left_open(ux: Reals, uy: Reals, bx: float, by: float) -> Reals:
    """(1 − u·b) / 2, what a pursuer at the bearing `b` leaves open of the heading `u`."""
    return 0.5 - (ux * (bx / 2) + uy * (by / 2))


@inlined
def cover(openness: Floats, bx: float, by: float) -> None:
    """Lower the openness of the headings that point towards a pursuer."""
    for k in range(0, HEADINGS, WIDTH):
        left = left_open(load(COMPASS[UX], k), load(COMPASS[UY], k), bx, by)
        store(openness, k, min(load(openness, k), left))


@inlined
def enclosure(openness: Floats) -> float:
    """Kc."""
    sums = load(openness, 0)
    for k in range(WIDTH, HEADINGS, WIDTH):
        sums = sums + load(openness, k)
    return float(1 - total(sums) / HEADINGS)


@inlined
def open_up(arena: Arena, i: int, room: Floats, openness: Floats) -> None:
    """Start an evader's room and openness along each heading at what the scenery leaves."""
    scan(arena, arena.position[i, 0], arena.position[i, 1], COMPASS, 2 * arena.escape_length, room)
    open_by_scenery(openness, room, arena.escape_length)


@inlined
def press(arena: Arena, i: int, p: int, room: Floats, openness: Floats) -> None:
    """Take from both what one pursuer covers."""
    (x, y), distance = arena.place(i), arena.apart(i, p)
    dx, dy = arena.position[p, 0] - x, arena.position[p, 1] - y
    cover(openness, dx / distance, dy / distance)
    if distance < BODY + arena.escape_length:
        shorten(room, COMPASS, -dx, -dy, BODY)


@inlined
def count_blocked(arena: Arena, room: Floats) -> int:
    n_blocked = 0
    for k in range(0, HEADINGS, WIDTH):
        n_blocked += count(load(room, k) < arena.escape_length)
    return n_blocked


@inlined
def survey(arena: Arena, e: int, room: Floats) -> None:
    """Find an evader's room along each heading, how many of them are blocked, and its Kc."""
    i, openness = arena.n_pursuers + e, scratch(HEADINGS, room)
    open_up(arena, i, room, openness)
    for k in arena.hunters(i):
        press(arena, i, arena.pick(k), room, openness)
    arena.blocked[e], arena.kc[e] = count_blocked(arena, room), enclosure(openness)


@kernel
def encircles(arena: Arena, i: int, root: int) -> bool:
    """Whether the pursuers linked to `root`, each under 2L from the next, loop around agent `i`.

    A loop encloses a point if it crosses a ray from that point an odd number of times. So walk the
    links, noting each pursuer's parity of crossings: reaching one by both parities closes a ring.
    Their `parity` must start at −1.
    """
    parity, pending = arena.parity, arena.pending
    parity[root], pending[0], n_pending = 0, root, 1
    while n_pending:
        n_pending -= 1
        p = pending[n_pending]
        for k in arena.near(arena.position[p, 0], arena.position[p, 1], 2 * BODY, 0, len(parity)):
            q = arena.pick(k)
            if q != p and arena.apart(p, q) < 2 * BODY:
                reached = parity[p] ^ _crosses_ray(arena.position, i, p, q)
                if parity[q] < 0:
                    parity[q], pending[n_pending] = reached, q
                    n_pending += 1
                elif parity[q] != reached:
                    return True
    return False


@inlined
def _crosses_ray(position: Floats, i: int, p: int, q: int) -> int:
    """1 if the link from `p` to `q` crosses the ray from `i` towards +x."""
    px, py = position[p, 0] - position[i, 0], position[p, 1] - position[i, 1]
    qx, qy = position[q, 0] - position[i, 0], position[q, 1] - position[i, 1]
    return int((py > 0) != (qy > 0) and (px * qy - py * qx > 0) == (qy > py))


@inlined
def approach(arena: Arena, i: int, p: int) -> tuple[float, float]:
    """A pursuer's parts of Kd and Kv, for the evader that is agent `i`."""
    distance, velocity = arena.apart(i, p), arena.velocity
    bx = (arena.position[p, 0] - arena.position[i, 0]) / distance
    by = (arena.position[p, 1] - arena.position[i, 1]) / distance
    return closeness(distance), closing(velocity[p, 0], velocity[p, 1], bx, by, arena.top_step())


@kernel
def weigh_teams(arena: Arena) -> None:
    """Each evader's Kd and Kv, which are means over its team, and its payoff U."""
    for e in range(arena.n_evaders):
        i, kd, kv, members = arena.n_pursuers + e, 0.0, 0.0, 0
        if not arena.alive[i]:
            continue
        for k in arena.members(e):
            if arena.target[arena.pick(k)] == e:
                own_kd, own_kv = approach(arena, i, arena.pick(k))
                kd, kv, members = kd + own_kd, kv + own_kv, members + 1
        arena.kd[e], arena.kv[e] = kd / max(members, 1), kv / max(members, 1)
        on_distance, on_enclosure, on_speed = arena.weights[0], arena.weights[1], arena.weights[2]
        arena.payoff[e] = (
            on_distance * arena.kd[e] + on_enclosure * arena.kc[e] + on_speed * arena.kv[e]
        )
