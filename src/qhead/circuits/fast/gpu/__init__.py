"""The plan as torch operations, which run on any device. CUDA tensors come here."""
