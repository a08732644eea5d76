"""What else is wrong with a machine that vibrates too much: unbalance, misalignment, looseness or friction."""
