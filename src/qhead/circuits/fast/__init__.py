"""The batched adjoint simulator. docs/simulator.md explains how its modules fit together."""
