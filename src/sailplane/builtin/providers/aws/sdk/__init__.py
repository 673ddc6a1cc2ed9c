"""The calls to AWS that the plugin cannot make. They go through botocore, in worker processes."""
