"""What a project depends on: where it comes from, how it is cached, and how it is added to the project's file."""
