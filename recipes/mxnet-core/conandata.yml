# The sources are in engine/, and are exported with the recipe.
sources:
  "0.1.0": {}
# Header-only libraries from conda-forge, with the sha256 of each. They are compiled into the core
# for every host, and are not Conan requirements, so they cannot conflict with a project's own.
embedded:
  "0.1.0":
    rapidjson-1.1.0.post20250205-h54a6638_0: 6f56a91c14ca82f7df65adeedbcd45d6496baa34535c231e18c5cc45ba284821
    xxhash-0.8.3-hec8ed23_1: 540cf88e742b381244cbfdd2918cd5ed7523c1b0cc2945f3bb63620095c10e50
