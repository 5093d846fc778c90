"""Conan's protocol and Artifactory's REST API, spoken through `requests`."""
