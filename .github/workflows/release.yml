# Builds what the remote lacks of ci/matrix.yml, one binary a machine, and publishes it.
# docs/publishing.md lists the variable and the secrets that it needs.
name: release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

# Two releases at once would upload the same files.
concurrency: release

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      stages: ${{ steps.plan.outputs.stages }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Add the remote
        env:
          URL: ${{ vars.CONAN_REMOTE_URL }}
        run: |
          ./mxstack setup
          .venv/bin/conan remote add --index 0 -- team "$URL"
      # Several jobs share a recipe, and would mix their copies of its files.
      - name: Publish the recipes, and plan the binaries
        id: plan
        env:
          CONAN_LOGIN_USERNAME_TEAM: ${{ secrets.CONAN_USER }}
          CONAN_PASSWORD_TEAM: ${{ secrets.CONAN_PASSWORD }}
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
        run: |
          if [ -n "$SIGNING_KEY" ]; then
            export MXSTACK_SIGNING_KEY="$RUNNER_TEMP/signing.key"
            (umask 077 && printenv SIGNING_KEY > "$MXSTACK_SIGNING_KEY")
          fi
          ./mxstack publish --matrix --recipes-only --to team --records "$RUNNER_TEMP/records"
          stages=$(./mxstack matrix --remote team --github)
          printf 'stages=%s\n' "$stages" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v7
        with:
          name: lockfile
          path: ${{ runner.temp }}/records/conan.lock

  # A stage waits for the earlier ones, and runs even if they failed for some platform.
  stage1:
    needs: [plan]
    if: >-
      !cancelled() && needs.plan.result == 'success'
      && fromJSON(needs.plan.outputs.stages).stage1.include[0]
    uses: ./.github/workflows/stage.yml
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.stages).stage1) }}
    secrets: inherit

  stage2:
    needs: [plan, stage1]
    if: >-
      !cancelled() && needs.plan.result == 'success'
      && fromJSON(needs.plan.outputs.stages).stage2.include[0]
    uses: ./.github/workflows/stage.yml
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.stages).stage2) }}
      after-failure: ${{ contains(needs.*.result, 'failure') }}
    secrets: inherit

  stage3:
    needs: [plan, stage1, stage2]
    if: >-
      !cancelled() && needs.plan.result == 'success'
      && fromJSON(needs.plan.outputs.stages).stage3.include[0]
    uses: ./.github/workflows/stage.yml
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.stages).stage3) }}
      after-failure: ${{ contains(needs.*.result, 'failure') }}
    secrets: inherit

  stage4:
    needs: [plan, stage1, stage2, stage3]
    if: >-
      !cancelled() && needs.plan.result == 'success'
      && fromJSON(needs.plan.outputs.stages).stage4.include[0]
    uses: ./.github/workflows/stage.yml
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.stages).stage4) }}
      after-failure: ${{ contains(needs.*.result, 'failure') }}
    secrets: inherit
