"""The embedded control plane and the emulator that it can run."""
