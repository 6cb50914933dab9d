"""Fine-tuned transformers: the large models that a study's small heads are set beside."""
