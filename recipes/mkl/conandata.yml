# The sha256 of each wheel, by version and system. Those under `sycl` are for Linux.
# Where the shared libraries lack gfortran's layers, `gf` has the sha256 of their static archives,
# which are then downloaded without the rest of their wheel.
# A release without static libraries has the suffix -shared, so version ranges do not match it.
sources:
  "2026.2.2-shared":
    Linux:
      mkl: da6a4d229212bd108929feab917e250bbed701320b84fdec47676e313c4e6152
      mkl-devel: 90996ba02230e67651c2191cb3983fa146f24acc52b535cc1b79163280d418aa
      mkl-include: 17cc4f5c337b1f2590b6a99b29750418095b2489104a1861fa180bf1aa4d8ac0
    Windows:
      mkl: 70703b7420be0da05cf7d7dc84f910e2ef9c49479bd850d423389c19b9ac3c58
      mkl-devel: be255260f8651bdec6043fb92a1c7523b818da29108b61d0273464d81e7a7a38
      mkl-include: 762afb620d21584d2e74021a22ac84779279a5b40977aae11f3754cc65453448
  "2026.2.0":
    Linux:
      mkl: eaab1875ce9f47ab3c66d5632cef06baf768c05781f2f28847bdbc4343500ed7
      mkl-devel: 24f26067b4e822735b03ed620c61375d179224343cb1135254ad8c9af435a8a2
      mkl-include: 889cc72057a1671fee1e9a8beb2fc4e0d222ba78c08b6d69584dae03fbec4822
      mkl-static: 090e439bf202b45579c75d2ba50ff7ead05752d553a06aba79c3ed2b5247921b
    Windows:
      mkl: 5f2c187f0dda47efa19c1922cb3c8815924b8e5ed1613d28a3a69ec2327d4045
      mkl-devel: 06d0d20dd119b1960fc4224adc9d09b5f0dd7295e45fd27ecef9e1b409758f55
      mkl-include: e07acc96c043de9e8c72ddfd624455ce58f077d6bd95db7854ab2bc4f7c323f5
      mkl-static: df7274c5b5ccee7f9544f9744bb80b8e4b9801becd522c7972534053da36418f
      onemkl-license: 971d94a133e2f10184a3be19604d7150de92b8b4631182e28eccd9c573e8a06f
    gf:
      mkl-static:lib/libmkl_gf_ilp64.a: 691f3b870ccde7fa65464570f1983b471110fa7aacbf64d0bffa273fe8f966f8
      mkl-static:lib/libmkl_gf_lp64.a: 71c8e9fce338d47e65a16d6085a803e20f9ada12beed352fc3264f6bf115bd6b
    sycl:
      onemkl-sycl-blas: d4b2fd07f652f8000bdd4c0d57d7fe1f40fd115952eee8188235a9deb7949387
      onemkl-sycl-datafitting: c82afeb58dc023b574c95f53476523d17f9d13115e14606f2129a0e186bd1dde
      onemkl-sycl-dft: 2cb6760c7f3d2e6141e31b326a8cfa43c76c1feaf98cfc51570f92efbf61d03a
      onemkl-sycl-include: 97bebbac7c41cd6df0c9c7e2cc45e143582190687d80995d2f0934bd061e457a
      onemkl-sycl-lapack: 7f74f2d24f363b605358f1734dbe6cf48f4d631e31054c056b1811e5903b8803
      onemkl-sycl-rng: 90e0954cba620210733a4f7434ee6cf007c3592cd678bb07828a300451b1d5ba
      onemkl-sycl-sparse: b471c3d56b214295f320af52923a8c6b87769b2ad0d727e0a925890fdf95b9bb
      onemkl-sycl-stats: 742b00d269c77eaad91bcfadda3c0ee68aa26a6c55d223c1f35c5764f2f7060c
      onemkl-sycl-vm: 0650a3c37df4b4879c6ee626b46e3c2b86c8020672474f89d95b98966704f1cd
  "2026.1.0":
    Linux:
      mkl: 4d5a26449818a8aebd4b2aaf6b291831e691f9cf74b152df49b99cf48bbd5360
      mkl-devel: 0d79bce8bcf8fea2ad3537ed5eee8c24ed8937466add8ef9f9d706e13542d3fb
      mkl-include: e64b260e67284b8a696343d58c339ad9d990cc985077dab1269d1c6d2a2e2b1b
      mkl-static: 165953a3acd35b455112102f0e8cf4f38b83fd3ef6536cca103918e557b80189
      onemkl-license: 39fd829648af92c9e03c22ba228f07174d829aaa2fe3c5f6cd7073b8eb8a9805
    Windows:
      mkl: 8194a8270d70622eff00eec84c793efc382b14848b98c3ace6bacdda42170a80
      mkl-devel: ead22e4683f121732ef9602de695496106ed01f452f1bea72bc8df71cc79a43c
      mkl-include: d933db23875da7d145a8897fa0cab1014228af3c387972f25b65472b49b23c94
      mkl-static: 32e4c5bd3ae98372dd75cc196ea46f0f5ca0fe1217220bc91001eb12f33a3e88
      onemkl-license: 425b599af279e6bc03e27319d75aa156ca7dd8645dbcd0c324ef894d3fae6be3
  "2026.0.0":
    Linux:
      mkl: 4a9525ddd671b422fedfc690dd9270beb65c8cbd47044b52d2a4e3f6162c9de6
      mkl-devel: 98c54ad5c82681cc3f516495c9c8ee9135b5d54e8f0ebbcb1ec65f09fc0a9a87
      mkl-include: 2a0f5fe9f10f5b3d335fec6c3a3a6f7ed76900e04b7f7c92ebeb93a017cb0e6d
      mkl-static: af4c4aaae7a0f8e2a0c16ce46ef06474d1dc307aa583f301bbefa014398ecbbd
      onemkl-license: 939058a4f34859863eaa3734b678e880cd1ce5f589458feea118bf2212514341
    Windows:
      mkl: 801c9cc748be81d8269bfec2495d02be38560fc7386439c18499ab3f32b06b3e
      mkl-devel: 0d74e49b79ca10a332f4e4768afc597657fe9ce3d76f18bf7737d1a5043148a3
      mkl-include: 8e316479bc3a5cccb1161e8de2140e476bd5a8ecad840374770d529b591d8af6
      mkl-static: c0d5df2e923836a07e2f2f0db95ead67ae91f98559f5215fb82add910bb15732
      onemkl-license: 8106d1177cc473b615e88d2051b4943aeb4c1408d79c8df22ab13ed8660760bb
  "2025.3.1":
    Linux:
      mkl: db31e59fa368dd4fa45b494351f4b7e0e6204b08d7db27836118c4e1370eb011
      mkl-devel: bb18e30ced5bd18dc1800a08354dc2752c7cd42ade255f0fa33005197609c443
      mkl-include: b81b08dfd64901a398bd1a751783e9a4de53d9e2ba2e019438dab9e3f8c7e1ea
      mkl-static: a8f13291243aa78bae7c2d38092ae34c99cc133fcd426beca2421cc44517f355
      onemkl-license: b6263a01bf29c04ea683eab1712eb6b74c2b8b722722f46fd90784ed8778c093
    Windows:
      mkl: 74084f58784c4cde1dc3284bdf3a19df30fbfe11416567e4ba6419d3bd9ce33e
      mkl-devel: 42669ca656d8c46ec8fef4109471e2684f53468119664862e02f7de473e3761d
      mkl-include: 8d7c785da74418d6bfb20f8d5b08ddfc661b86ab78ee4cdad64a617542aa1cf2
      mkl-static: a7cdff76a03c9ca82954f24b570e8ce4e06f0a133c56e881e9256482b5241533
      onemkl-license: 9fa45b274f05a61797f9ec3166b136124250ec7c9c91dedb87f3a926bfed9a54
    sycl:
      onemkl-sycl-blas: b956c14db44990579cf376eb72ba6010b0c83ae27fc132f66752b1b337d9e728
      onemkl-sycl-datafitting: 9a1d7f8a0e64d745050c984bcbfa7363e4df617fbb7cce92964686f5bfda067c
      onemkl-sycl-dft: 39f43a334d05ab5989b22ceb46243eacce4571d016c9f67923179ff4e427b88a
      onemkl-sycl-include: 8cf08d257ecf004f71f6c70b49da9793332daef7e556ab062f342071900fe435
      onemkl-sycl-lapack: 360fc636bc0832d5a2ee2d3c4f440145ec43d94c170a351d588a9af7a84849ce
      onemkl-sycl-rng: 3b0d89c6d38cfbeccc00d2ebe95d6ad81637d62e146e4f3f2101952bc836c39d
      onemkl-sycl-sparse: 4a27ded81ab3826a839dc1ce66e44cbb739f0f7109a1dccd1aa77cc9a6663d08
      onemkl-sycl-stats: 7794bc17ea79f2e2777976bb8bff34976acc48de97e3e45ddac516a5be40ecfa
      onemkl-sycl-vm: 9407fc88d9ff8e70bda4a049752092c845953f5a23a6da37a063a43f0681017e
  "2025.2.0":
    Linux:
      mkl: 974b4e222cc94e8d3b67213a361c8ac25d432cc4fccc5f2f00aa15c4e67cc203
      mkl-devel: 990fb052a566c24042892b5585f32d27b8338ed801c86f7db2d40edc56dc8906
      mkl-include: 691ceaccf6d960e19d47304d24ca2ee4e807810077e93c1c86c2e32cd6223012
      mkl-static: 1a44d6a330a26df7ce05e4dd0fb13a5c92c2e3885cb32637fa4920aaa757aa81
    Windows:
      mkl: b6ec153e4a073421dbb52ef99c7be97e66cde0272e4a1e3569b090b6f0130253
      mkl-devel: 305745583d7b08d2f8b8b37d20e6fa4b4325627a5989625c74aaaf651b10e9da
      mkl-include: d20305b4adfa36407a808ec6a16dc5d6da6f8b9cb4a96bdcc0e0ab3239c43816
      mkl-static: 8e619ce1b77ee9e25e1f700f73813018eb1fd45041bd5f3287b5253afc57c555
  "2025.1.0":
    Linux:
      mkl: 1c201bc314304760d995a2b5cc7df9175afba2d3eb7aa70c4917ebe35c2f48de
      mkl-devel: e3a3959bc352295b13aca3df29bb4f9ab4dd5fc0abaf3de25a3276aec3c06d52
      mkl-include: abb49c0175e61250476e21655a4f3b206a475a6a9c3a9d2babd8a7f98fabadaf
      mkl-static: 0163f47acd3f6f1bbef55f7bb9a3c7887cd6029df10c8349dc80b69cdda4153a
    Windows:
      mkl: 6f459efc394360675efa78c9e9e6fdfa2883f1c730b0323bca414e8df47d4598
      mkl-devel: 81c0412c4188decb951c9b061617bce9c97561a2ba755d122c75e2906829f228
      mkl-include: 8361fd26c11426aab482d7f8ed39ae9cc4d3c5be931cca3c780d42ee7adfb103
      mkl-static: 6c9908cf5d8904a385fa4538fdf151993692ce07111e9a7ce62ad60d7fc34d4b
  "2025.0.1":
    Linux:
      mkl: 581b3de496bd004ab2d2bd38775bbcc885303270687940848a19747cce45d47b
      mkl-devel: 18662a91ce12613622b7e002b7f5dcb790bf22bba83cef80179b9d2d3458ed2d
      mkl-include: a70b90ce07f7a970a6fc8b324e416e0e978edec751b2d2e1b52d511f886fe506
      mkl-static: 7684859eaf0522279edacfa580bf08ac3e9aa6754d89591b3ae170d0454cbdf7
    Windows:
      mkl: 5b7ee0dd14038ea1e1b0eb484f3a883b50aa0130da5d31e8734b960218eb4255
      mkl-devel: fc62df9c689722dadf282af6380538063dbd4fd3d328aa3c60eb72a521d06789
      mkl-include: 1149c1b34bc41166c0bb09c103e42ae251f0a9d190b886a99124b70632b3bc8d
      mkl-static: 0ecabed9147a4125f8615e2836e68e18ebc72fe532b5c398451a9efa4f8384c7
  "2024.2.2":
    Linux:
      mkl: 915e81274ac20964e60156ed940e0eeb29dab0c282b915ad2e231db0021b980d
      mkl-devel: d1cadb0cdfb839b17002a4245e8a29d6857a962bd2587ce670973bb83ed11b0f
      mkl-include: 124298b6806bc57ad3998c521699fb410a29812b35dc0e383fe8a4745cc29f11
      mkl-static: 908586f768f312fba3b3ce0dda9b8bf086c5246d0e4d1f48ef80fa7eb60764ec
    Windows:
      mkl: 63a286f8a39bfa3bf8846be304a39fbe6a58615755888d54e18b63fa37ca1d04
      mkl-devel: a6faa9237141bb0c118f4dd43c42c74100994bad4a0d8dbceb8f86b122f43a4e
      mkl-include: e52b9716cd876d49d38ae76e234eed0982d1b7dfeca10d21089003a8678e0fab
      mkl-static: d14126a89a905bf4b668c9f76bfe1bb84154fb32890f51565a73c2585c565222
