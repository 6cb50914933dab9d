"""What a trained circuit would do on a device."""
