"""The logic behind the commands in `cli/`, with a module or package for each command."""
