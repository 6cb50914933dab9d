"""The batched adjoint simulator. docs/architecture.md explains how its modules fit together."""
