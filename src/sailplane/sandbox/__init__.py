"""Confined workers, in which users' programs run.

A fork server imports what one kind of job needs, and forks a child for each job. So no job sees what
another has left behind, and a leak, a crash or an endless loop ends with its own process.
"""
