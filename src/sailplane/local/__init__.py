"""The embedded control plane and the AWS emulator."""
