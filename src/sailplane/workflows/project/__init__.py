"""Projects: a folder with APIs, embedded functions and a project file."""
