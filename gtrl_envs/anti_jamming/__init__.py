"""A cognitive radio picks channels and powers against a jammer."""
