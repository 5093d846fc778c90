"""What runs in a process that has MXNet loaded."""
