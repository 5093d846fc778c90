# The sha256 of each wheel, by version and system.
sources:
  "2026.2.1":
    Linux:
      intel-opencl-rt: c6c9e339ce1865d58e57000541abd2513db9476bf48abcc116b7cfd0dcfb7377
      intel-sycl-rt: b601819604902e0b1a7e9c4e4a99332096cf52634e6c2c407f03b42f08df0bb0
  "2025.3.3":
    Linux:
      intel-opencl-rt: 094df370b5d0bcd29018617b45eaadaf1262b2a173a8067cd8b087ef9d6f533a
      intel-sycl-rt: fbef5f5163492be14f65ed900f69b453432bec3d3f3f64e5e551758bfa4cecdf
