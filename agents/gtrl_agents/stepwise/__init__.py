"""Policies played one step at a time: behind wrappers, in foreign environments, in `agent.act`."""
