"""Clients for Conan's server protocol and Artifactory's REST API, built on `requests`."""
