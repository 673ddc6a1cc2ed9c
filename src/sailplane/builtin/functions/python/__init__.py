"""function-python. The script runs in a confined worker, on the messages of the official SDK."""
