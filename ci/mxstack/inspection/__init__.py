"""What a program or library would load, worked out from the files alone. Nothing is run."""
