# Builds and smoke-tests the stack with each system's own compiler. A fork needs no set-up for it.
# Text from the matrix reaches a script only as a variable.
name: stack

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: stack-${{ github.ref }}
  cancel-in-progress: true

jobs:
  windows:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        # The profiles ask for compiler.version=194, which is Visual Studio 2022.
        include:
          - {name: windows-detected, runner: windows-2022, arguments: ""}
          - {name: windows-msvc, runner: windows-2022, arguments: -pr windows-msvc, wheel: true}
          - {name: windows-msvc-debug, runner: windows-2022, arguments: -pr windows-msvc-debug}
          - {name: windows-msvc-static, runner: windows-2022, arguments: -pr windows-msvc-static}
          - name: windows-onednn-source
            runner: windows-2022
            arguments: -pr windows-msvc -o onednn_version=source
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    defaults:
      run:
        shell: cmd
    env:
      ARGUMENTS: ${{ matrix.arguments }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Visual Studio's tools fail on a path of 260 characters.
      - name: Choose a short Conan home
        run: echo CONAN_HOME=%RUNNER_TEMP%\c>>"%GITHUB_ENV%"
      - name: Build and smoke-test
        run: mxstack.cmd build %ARGUMENTS%
      - name: Build the wheel
        if: matrix.wheel
        run: mxstack.cmd wheel %ARGUMENTS% --to dist
      - name: Install the wheel, and run a model
        if: matrix.wheel
        shell: python
        run: |
          import glob, subprocess, sys
          subprocess.run([sys.executable, "-m", "pip", "install", *glob.glob("dist/*.whl")], check=True)
          import importlib, json, os, pathlib
          importlib.invalidate_caches()
          import mxnet_core, numpy
          print(mxnet_core.runtime_info())
          nodes = [
              {"op": "null", "name": "data", "inputs": []},
              {"op": "relu", "name": "relu", "inputs": [[0, 0]]},
          ]
          symbol = pathlib.Path(os.environ["RUNNER_TEMP"], "\u6a21\u578b-symbol.json")
          symbol.write_text(json.dumps({"nodes": nodes, "heads": [[1, 0]]}))
          result = mxnet_core.Model(symbol).run(data=numpy.float32([-1, 2]))
          assert result[0].tolist() == [0, 2], result
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: log-${{ matrix.name }}
          path: ${{ runner.temp }}/c/mxstack-*.log

  unix:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: macos-armv8, runner: macos-15, arguments: -pr macos-armv8}
          - {name: macos-x86_64, runner: macos-15-intel, arguments: -pr macos-x86_64}
          - {name: linux-armv8, runner: ubuntu-24.04-arm, arguments: -pr linux-armv8}
          - {name: linux-gcc, runner: ubuntu-24.04, arguments: -pr linux-gcc}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build and smoke-test
        env:
          ARGUMENTS: ${{ matrix.arguments }}
          CONAN_HOME: ${{ runner.temp }}/c
        run: |
          read -ra arguments <<< "$ARGUMENTS"
          ./mxstack build "${arguments[@]}"
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: log-${{ matrix.name }}
          path: ${{ runner.temp }}/c/mxstack-*.log
