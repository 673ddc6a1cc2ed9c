"""The commands that run the embedded control plane: `up`, `down`, `status`, `env` and `logs`."""
