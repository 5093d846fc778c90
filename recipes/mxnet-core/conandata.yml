# The sources are in engine/, and are exported with the recipe.
sources:
  "0.1.0": {}
