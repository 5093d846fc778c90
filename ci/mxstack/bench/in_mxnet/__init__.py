"""The benchmark code that runs in a worker process, with MXNet loaded."""
