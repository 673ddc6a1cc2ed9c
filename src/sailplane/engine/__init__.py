"""Informers, queues and controllers: what runs a reconciler, and when."""
