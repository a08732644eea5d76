"""What an operator's commands do with Kafka, beside the agent: `check-config`, `reset` and `record`."""
