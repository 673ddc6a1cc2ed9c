"""Runs a pulled Provider or Function.

The runtime is always described by a Deployment. A cluster runs that as pods. The embedded control plane has no
nodes, so `process_controller` runs it as a local process and writes the Deployment's status.
"""
