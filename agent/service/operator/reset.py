"""The former name of `is_command`."""

from agent.service.operator.commands import is_command as is_reset

__all__ = ["is_reset"]
