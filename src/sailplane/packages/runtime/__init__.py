"""Runs the program of a Provider or Function that was pulled.

Either way it is described by a Deployment. A cluster runs that as pods. The embedded control plane has no
nodes, so `processes` stands in for them, and reports in the Deployment's status as they would.
"""
