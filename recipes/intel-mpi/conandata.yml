# The sha256 of each wheel, by version and system.
sources:
  "2021.19.0":
    Linux:
      impi-devel: 50efbbc6eb3c41681fac95d2e9443af128d73b6bfbb61d827d894f93bab4b6ad
      impi-rt: 708b4336c9d303a3d807b58054c502ed4f716dfb074dfa48904180b46d14bb40
