"""`sailplane xpkg`: making, publishing and installing packages."""
