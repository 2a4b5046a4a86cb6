"""Runs JVMs with the agent under every kind of stress at once; see docs/reliability.md."""
