# One stage of release.yml. Text from the matrix reaches a script only as a variable.
name: stage

on:
  workflow_call:
    inputs:
      matrix:
        description: One stage of `mxstack matrix --github`
        type: string
        required: true
      after-failure:
        description: Whether a job of an earlier stage failed
        type: boolean
        default: false

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  publish:
    name: ${{ matrix.title }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(inputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Clang's OpenMP
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -qq libomp-dev
      - name: Add the remote
        env:
          URL: ${{ vars.CONAN_REMOTE_URL }}
          TOOLS: ${{ runner.os == 'Windows' && '.venv/Scripts' || '.venv/bin' }}
        run: |
          python mxstack setup
          "$TOOLS/conan" remote add --index 0 -- team "$URL"
      - name: Build, check and publish
        env:
          JOB: ${{ matrix.job }}
          # Or all that need a failed binary would build it again, and mix their uploads of it.
          ALONE: ${{ inputs.after-failure && 'yes' || '' }}
          CONAN_LOGIN_USERNAME_TEAM: ${{ secrets.CONAN_USER }}
          CONAN_PASSWORD_TEAM: ${{ secrets.CONAN_PASSWORD }}
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
        run: |
          if [ -n "$SIGNING_KEY" ]; then
            export MXSTACK_SIGNING_KEY="$RUNNER_TEMP/signing.key"
            (umask 077 && printenv SIGNING_KEY > "$MXSTACK_SIGNING_KEY")
          fi
          # Git's bash puts its own libstdc++-6.dll first, which MinGW's programs cannot load.
          if [ "$RUNNER_OS" = Windows ] && compiler=$(command -v g++); then
            PATH="${compiler%/*}:$PATH"
          fi
          python mxstack publish -v --matrix --job="$JOB" ${ALONE:+--alone} --to team \
            --build-number="$GITHUB_RUN_NUMBER-$JOB"
