"""function-python. The script runs in a sandbox worker, and gets the protobuf messages of the official Python SDK."""
