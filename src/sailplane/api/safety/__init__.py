"""What holds data, and what may be destroyed. Read `destruction` first."""
