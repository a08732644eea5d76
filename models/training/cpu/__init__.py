"""Training a narrow TFRCNN on the CPU by kernels, since torch's layers are slow on so few channels."""
