"""What runs the sessions: one member of the group in the agent's own process, or a process for each core."""
