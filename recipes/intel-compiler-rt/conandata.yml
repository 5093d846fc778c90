# The sha256 of each wheel, by version and system.
sources:
  "2026.2.1":
    Linux:
      intel-cmplr-lib-rt: f0d2610fafcbbb5b4fe0d7883cdfb040dac1d4fd04af92ba5e083cea0b364c40
    Windows:
      intel-cmplr-lib-rt: c27023b431f1142d6e22f03b49f5ddfe555f915290309414fa558e93cb4a3438
  "2025.3.3":
    Linux:
      intel-cmplr-lib-rt: c904ee120c4e6a4eae3c46f904a32b98f3640b9a08d0b2cfd0b8277835a4cebb
    Windows:
      intel-cmplr-lib-rt: c12d6a3a275b02ddf79b0af1ed21a998d2a7c489eb71d513fef9ff3a7582c485
