"""`build PATH` and `deploy PATH`: a team's own Conan project, which consumes our packages."""
