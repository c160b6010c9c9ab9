name: Stowage
description: Checks a pull request's manifests, charts and overlays for stuck rollouts, blocked drains and Pending pods
branding:
  icon: anchor
  color: blue

inputs:
  path:
    description: Manifests, a chart, a kustomization or a repository, as for -f
    default: .
  base:
    description: The commit to compare with, so that only new findings fail. Empty to check everything
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  args:
    description: More arguments for stowage check, one on each line
    default: ''
  upload-sarif:
    description: Whether to upload the findings to code scanning, which needs the permission security-events
    default: 'true'

outputs:
  sarif:
    description: The path of the SARIF file
    value: ${{ steps.check.outputs.sarif }}
  summary:
    description: The path of the Markdown summary, for a step that posts it as a comment
    value: ${{ steps.check.outputs.summary }}

runs:
  using: composite
  steps:
    - name: Build Stowage
      shell: bash
      run: npm ci --no-audit --no-fund --include=dev --prefix "$GITHUB_ACTION_PATH"

    # Inputs reach the script as variables, so that no name of a branch or a folder is ever run as a command.
    - name: Check
      id: check
      shell: bash
      env:
        STOWAGE_PATH: ${{ inputs.path }}
        STOWAGE_BASE: ${{ inputs.base }}
        STOWAGE_ARGS: ${{ inputs.args }}
      run: |
        args=(check -R "--filename=$STOWAGE_PATH")
        while IFS= read -r line; do
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<< "$STOWAGE_ARGS"
        if [ -n "$STOWAGE_BASE" ]; then
          if ! git rev-parse --quiet --verify --end-of-options "$STOWAGE_BASE^{commit}" > /dev/null; then
            git fetch --no-tags --depth=1 -- origin "$STOWAGE_BASE"
            STOWAGE_BASE=FETCH_HEAD
          fi
          args+=("--base=$STOWAGE_BASE")
        fi
        reports=$(mktemp -d "$RUNNER_TEMP/stowage.XXXXXX")
        code=0
        node "$GITHUB_ACTION_PATH/dist/stowage.js" "${args[@]}" -o markdown > "$reports/summary.md" || code=$?
        cat "$reports/summary.md" >> "$GITHUB_STEP_SUMMARY"
        echo "code=$code" >> "$GITHUB_OUTPUT"
        if [ -s "$reports/summary.md" ]; then
          node "$GITHUB_ACTION_PATH/dist/stowage.js" "${args[@]}" -o sarif > "$reports/stowage.sarif" || true
          echo "summary=$reports/summary.md" >> "$GITHUB_OUTPUT"
          if [ -s "$reports/stowage.sarif" ]; then echo "sarif=$reports/stowage.sarif" >> "$GITHUB_OUTPUT"; fi
        fi

    # A repository without code scanning refuses the upload, which says nothing of the manifests.
    - name: Upload SARIF
      if: ${{ inputs.upload-sarif == 'true' && steps.check.outputs.sarif != '' }}
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: stowage

    - name: Give the verdict
      shell: bash
      env:
        STOWAGE_CODE: ${{ steps.check.outputs.code }}
      run: exit "$STOWAGE_CODE"
