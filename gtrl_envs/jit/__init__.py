"""Every use of Numba's internals. `docs/architecture.md` states what each one gains."""
