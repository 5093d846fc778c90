"""From a request to packages: built, checked, published, promoted, mirrored or deployed."""
