# Copy this to .github/workflows/, and change deploy/ to the folder of your manifests.
# Stowage is not on npm: set the repository variable STOWAGE_PACKAGE to your copy of it,
# as a git URL (git+https://HOST/PATH.git#COMMIT) or as the URL or path of a tarball from `npm pack`.
name: Stowage

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write
  # Code scanning needs this in a private repository.
  actions: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install Stowage
        env:
          STOWAGE_PACKAGE: ${{ vars.STOWAGE_PACKAGE }}
        run: |
          npm install --prefix "$RUNNER_TEMP/stowage" "${STOWAGE_PACKAGE:?set this repository variable}"
          echo "$RUNNER_TEMP/stowage/node_modules/.bin" >> "$GITHUB_PATH"

      # Findings do not fail this step, so that they are uploaded. Bad input does.
      - name: Write SARIF
        run: stowage check -f deploy/ -R --fail-on never -o sarif > stowage.sarif

      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: stowage.sarif
          category: stowage

      - name: Fail on errors
        if: ${{ !cancelled() }}
        run: stowage check -f deploy/ -R -o markdown >> "$GITHUB_STEP_SUMMARY"
