name: patchgate check
description: Judges a pull request in a sandbox. The job needs no more than read access.

inputs:
  project:
    description: The project's folder in the repository.
    default: .
  options:
    description: Further options of `patchgate check`, separated by spaces.
    default: ""
  artifact:
    description: The name of the artifact that holds the reports.
    default: patchgate
  token:
    description: Fetches the pull request's commits, and is not passed to the check.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # Only as git objects. The working tree stays the base's, so nothing on the runner reads the
    # candidate's files as settings or code.
    - name: Fetch the pull request
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        BASE: ${{ github.event.pull_request.base.ref }}
        HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        if [ -z "$HEAD" ]; then
          echo "::error::This action judges a pull request. Run it on pull_request_target."
          exit 2
        fi
        # The token is for this server alone. Submodules and LFS content may be on others.
        header=http.$GITHUB_SERVER_URL/.extraheader
        export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_KEY_1=$header
        export GIT_CONFIG_VALUE_0=
        GIT_CONFIG_VALUE_1="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"
        export GIT_CONFIG_VALUE_1
        history=()
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then history=(--unshallow); fi
        git fetch --quiet --tags --no-recurse-submodules "${history[@]}" origin \
          "+refs/heads/$BASE:refs/remotes/origin/$BASE" "$HEAD"

        # The check says whether it needs what is missing, so these failures only warn.
        export GIT_LFS_SKIP_SMUDGE=1
        if git grep --quiet filter=lfs "origin/$BASE" "$HEAD" -- '*.gitattributes'; then
          git lfs fetch origin "origin/$BASE" "$HEAD" ||
            echo "::warning::Git LFS content could not be fetched."
        fi
        if [ -f .gitmodules ]; then
          over_https="url.$GITHUB_SERVER_URL/.insteadOf=git@${GITHUB_SERVER_URL#*://}:"
          git -c "$over_https" submodule --quiet update --init --recursive ||
            echo "::warning::A submodule could not be fetched."
          git -c "$over_https" submodule --quiet foreach --recursive 'git lfs fetch || true'
        fi

    - name: Judge it
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
        OPTIONS: ${{ inputs.options }}
        BASE: ${{ github.event.pull_request.base.ref }}
        HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        out=$RUNNER_TEMP/patchgate
        read -r -d '' -a options <<<"$OPTIONS" || true
        status=0
        # What a patch prints must not reach the runner as a workflow command.
        pause=$(python3 -I -c 'import secrets; print(secrets.token_hex())')
        echo "::stop-commands::$pause"
        "$GITHUB_ACTION_PATH/../patchgate" check "$PROJECT" --base "origin/$BASE" --head "$HEAD" \
          --allow-empty --sandbox docker \
          --report "$out/report.json" --markdown "$out/report.md" \
          --html "$out/report.html" --sarif "$out/report.sarif" --junit "$out/report.xml" \
          "${options[@]}" || status=$?
        echo "::$pause::"
        if [ -f "$out/report.md" ]; then cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"; fi
        exit "$status"

    - name: Keep the reports
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/patchgate
        overwrite: true
