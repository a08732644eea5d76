"""Training a narrow TFRCNN on the CPU by kernels: with so few channels, torch's layers mostly wait for memory."""
