"""Slice handover with moving users, at the sizes of mobile-env's three scenarios."""

from functools import partial

from benchmarks.ours import gymnasium

_moving = partial(gymnasium, "slice_handover", speed=10)

#: Beside `peers.mobile`.
small = partial(_moving, n_users=5, n_stations=3)
#: Beside `mobile.medium` and `mobile.large`.
medium = partial(_moving, n_users=15, n_stations=7)
large = partial(_moving, n_users=30, n_stations=13)
