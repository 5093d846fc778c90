# The sha256 of each wheel, by version and system.
sources:
  "2026.2.1":
    Linux:
      intel-sycl-rt: b601819604902e0b1a7e9c4e4a99332096cf52634e6c2c407f03b42f08df0bb0
      intel-cmplr-lib-ur: 5b4569eccc741bc9ccbab95a68df16c985f74034bdac46a5e1dcabcc0cbbbfa5
      umf==1.2.0: 238d186fdd9e9c0fe1489da95b19b0b79045fe26c4aa98bd0a022a2a3603c195
      tcmlib==1.6.0: 46c2491988bfd18c4733eeb08aca6a386706a497b92cc51d155f37ddea003c14
  "2025.3.3":
    Linux:
      intel-sycl-rt: fbef5f5163492be14f65ed900f69b453432bec3d3f3f64e5e551758bfa4cecdf
      intel-cmplr-lib-ur: a18ceadd336ad2f82f47977214ddc94568c5a33e262ee3b9d1b3631b7897b669
      umf==1.0.3: c89c0974daed30a1cac77fb7ce5ff9140d178e286bb2dd91b751486d5d0a65b0
      tcmlib==1.4.1: 0d5bd98db48d31bec7fedba5c23599bf9ae43c7016d4c3946d25242d320cee89
