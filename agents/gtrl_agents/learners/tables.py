"""Tables of action values, dense or sparse.

In a dense table the row is the state. In a sparse one, row 0 stands for every unseen state.
"""

from collections.abc import Mapping
from typing import cast

import numpy as np

from gtrl_envs.core.arrays import Array, Floats, Ints
from gtrl_envs.core.compiler import entry, inlined, kernel
from gtrl_envs.core.player import Memory, check_alike
from gtrl_envs.jit.struct import PerWorld, check_size, shared

FIRST_ROWS = 16
#: `table="auto"` is dense up to this many values a run.
DENSE_VALUES = 2**20


class Tables(Memory):
    """One run's memory. The last three are empty unless the tables are sparse."""

    q: Floats  # (tables, rows, actions): the values
    visits: Ints  # (tables, rows, actions): update counts; no rows unless the step size needs them
    clock: Ints  # (tables,): rounds learned from
    states: Ints  # (tables, rows): the state of each row
    slots: Array  # (tables, 2·rows): an open-addressed index into the rows
    used: Ints  # (tables,): rows in use


NAMES = tuple(Tables.__annotations__)


def allocate(
    n_tables: int, n_states: int, n_actions: int, kind: str, initial: float, counted: bool
) -> dict[str, Array]:
    small = n_states <= FIRST_ROWS or n_tables * n_states * n_actions <= DENSE_VALUES
    dense = kind == "dense" or (kind == "auto" and small)
    n_rows = n_states if dense else FIRST_ROWS
    check_size(f"{n_tables:,} tables of {n_rows:,} states", 8.0 * n_tables * n_rows * n_actions)
    return {
        "q": np.full((n_tables, n_rows, n_actions), initial),
        "visits": np.zeros((n_tables, n_rows * counted, n_actions), np.int64),
        "clock": np.zeros(n_tables, np.int64),
        **_index(n_tables, 0 if dense else n_rows),
    }


def _index(n_tables: int, n_rows: int) -> dict[str, Array]:
    return {
        "states": np.full((n_tables, n_rows), -1),
        "slots": np.zeros((n_tables, 2 * n_rows), np.int32),
        "used": np.ones(n_tables if n_rows else 0, np.int64),
    }


@inlined
def _slot_of(slots: Array, states: Ints, state: int) -> int:
    """Where the state is indexed, or would be: Fibonacci hashing, with linear probing."""
    last = len(slots) - 1
    slot = int(np.int64((np.uint64(state) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32))) & last
    while slots[slot] and states[slots[slot]] != state:
        slot = (slot + 1) & last
    return slot


@kernel
def sparse_row(memory: Tables, table: int, state: int, add: bool) -> int:
    slots, states = memory.slots[table], memory.states[table]
    slot = _slot_of(slots, states, state)
    if add and not slots[slot]:
        slots[slot] = memory.used[table]
        states[slots[slot]] = state
        memory.used[table] += 1
    return int(slots[slot])


def make_room(memory: Tables, spare: int) -> None:
    """Double the sparse tables until each has `spare` free rows."""
    while memory.used.size and memory.used.max() + spare > memory.q.shape[2]:
        check_size("the growing tables", 2 * memory.q.nbytes)
        unseen = np.broadcast_to(memory.q[:, :, :1], memory.q.shape)
        grown = Tables(
            len(memory),
            used=PerWorld(memory.used),
            q=PerWorld(np.concatenate([memory.q, unseen], 2)),
            visits=PerWorld(np.concatenate([memory.visits, np.zeros_like(memory.visits)], 2)),
            states=PerWorld(np.concatenate([memory.states, np.full_like(memory.states, -1)], 2)),
            slots=PerWorld(np.zeros_like(np.tile(memory.slots, 2))),
        )
        _index_rows(grown)
        for name, rows in grown.rows().items():
            setattr(memory, name, PerWorld(rows))


@entry
def _index_rows(memories: Tables) -> None:
    for run in range(memories.n_worlds):
        memory = memories[run]
        for table in range(len(memory.used)):
            slots, states = memory.slots[table], memory.states[table]
            for row in range(1, memory.used[table]):
                slots[_slot_of(slots, states, states[row])] = row


def as_dict(learned: Memory, run: int, table: int) -> dict[int, Array]:
    """The action values of each state that has a row."""
    memory = cast(Tables, learned)
    values = memory.q[run, table]
    if not memory.used.size:
        return dict(enumerate(values))
    rows = range(1, memory.used[run, table])
    return {int(memory.states[run, table, row]): values[row] for row in rows}


def check(arrays: Mapping[str, Array], n_states: int, n_actions: int, counted: bool) -> None:
    """Raise ValueError unless these are one run's tables, of any number and either kind."""
    q, used = (arrays.get(name, np.zeros(0)) for name in ("q", "used"))
    if q.ndim != 3 or not q.size:
        raise ValueError(f"q has shape {q.shape}, where (tables, rows, actions) is needed")
    n_tables, n_rows = q.shape[0], q.shape[1] if used.size else n_states
    if used.size and (n_rows < FIRST_ROWS or n_rows.bit_count() != 1):
        raise ValueError(f"q has {n_rows} rows, where a sparse table has a power of two")
    if q.shape[1:] != (n_rows, n_actions):
        raise ValueError(f"q is for {q.shape[1:]} states and actions, not {n_rows, n_actions}")
    blank = allocate(n_tables, n_rows, n_actions, "dense", 0.0, counted)
    if used.size:
        blank |= _index(n_tables, n_rows)
    check_alike({**arrays, "states": arrays.get("states", used) + 1}, blank)  # -1 marks a free row
    if used.size:
        if not 1 <= used.min() <= used.max() <= n_rows or arrays["states"].max() >= n_states:
            raise ValueError("used or states lies outside the table")
        own = dict(arrays) | {"slots": blank["slots"]}
        _index_rows(Tables(1, **{name: shared(own[name]) for name in blank}))
        if not np.array_equal(blank["slots"], arrays["slots"]):
            raise ValueError("slots is not the index of states")
