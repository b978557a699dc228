# `patchgate init --ci` writes this file. Require the status `patchgate` on the default branch,
# and `patchgate@BRANCH` on any other.
name: patchgate

on:
  # With this event the workflow comes from the default branch, so a pull request cannot rewrite
  # its own gate.
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  issue_comment:
    types: [created, edited, deleted]
  merge_group:
  push:
    branches: ["main"]

permissions: {}

env:
  # Whatever pip can install, such as git+https://HOST/OWNER/patchgate.git@COMMIT.
  GATE_PACKAGE: ${{ secrets.GATE_PACKAGE || vars.GATE_PACKAGE }}
  GATE_PROJECT: "."
  # While this is "true", the verdict is shown in the status `patchgate/advisory`, which is green.
  PATCHGATE_ADVISORY: "false"
  PATCHGATE_SANDBOX: docker

defaults:
  run:
    shell: bash

jobs:
  announce:
    # Of all the edits to a pull request, only a change of its base needs a new verdict.
    if: >-
      github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' &&
      (github.event.action != 'edited' || github.event.changes.base))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      statuses: write
    env:
      GITHUB_TOKEN: ${{ github.token }}
      PATCHGATE_FORGE: github
      PATCHGATE_REMOTE: ${{ github.server_url }}/${{ github.repository }}
      PATCHGATE_CONTEXT: "patchgate"
      PATCHGATE_COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      PATCHGATE_PULL: ${{ github.event.pull_request.number }}
      PATCHGATE_INTO: ${{ github.event.pull_request.base.ref }}
      PATCHGATE_QUEUE: ${{ github.event.merge_group.head_ref }}
      PATCHGATE_LINK: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
    steps:
      - name: Install patchgate
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv gate
          gate/bin/pip install --quiet uv
          gate/bin/uv pip install --quiet --python gate "${GATE_PACKAGE:?Set it to where patchgate is.}"
      - run: '"$RUNNER_TEMP/gate/bin/patchgate" publish --pending'

  # This job runs the candidate. It may only read, and it never saves the cache.
  judge:
    # Of all the edits to a pull request, only a change of its base needs a new verdict.
    if: >-
      github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' &&
      (github.event.action != 'edited' || github.event.changes.base))
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: patchgate-${{ github.event.pull_request.number || github.event.merge_group.head_ref }}
      cancel-in-progress: true
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.merge_group.base_sha || github.event.repository.default_branch }}
          persist-credentials: false
      - name: Install patchgate
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv gate
          gate/bin/pip install --quiet uv
          gate/bin/uv pip install --quiet --python gate "${GATE_PACKAGE:?Set it to where patchgate is.}"
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/cache
          key: patchgate-${{ github.sha }}
          restore-keys: patchgate-
      - name: Load the environment and the baseline
        continue-on-error: true
        run: '"$RUNNER_TEMP/gate/bin/patchgate" cache load "$RUNNER_TEMP/cache"'
      - name: Fetch the commits
        env:
          TOKEN: ${{ github.token }}
          BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
          HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
        run: |
          # The change is fetched only as git objects. The working tree stays the base's,
          # so nothing on the runner reads the candidate's files as settings or code.
          BASE=${BASE#refs/heads/}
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
      - name: Judge the change
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.event.pull_request.base.ref) }}
          HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
          PIP_INDEX_URL: ${{ secrets.PATCHGATE_INDEX_URL }}
          PIP_EXTRA_INDEX_URL: ${{ secrets.PATCHGATE_EXTRA_INDEX_URL }}
        run: |
          out=$RUNNER_TEMP/report
          # What a patch prints must not reach the runner as a workflow command.
          pause=$(python3 -I -c 'import secrets; print(secrets.token_hex())')
          echo "::stop-commands::$pause"
          # Every gate runs, so that accepting a finding leaves nothing unjudged. The status
          # carries the verdict, and this job fails only if there is none.
          "$RUNNER_TEMP/gate/bin/patchgate" check "$GATE_PROJECT" --base "$BASE" --head "$HEAD" \
            --keep-going --allow-empty --report "$out/report.json" --markdown "$out/report.md" \
            --html "$out/report.html" --sarif "$out/report.sarif" --junit "$out/report.xml" || true
          echo "::$pause::"
          cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: patchgate
          path: ${{ runner.temp }}/report
          overwrite: true

  publish:
    needs: [announce, judge]
    # Without a report, the status becomes an error.
    if: always() && needs.judge.result != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      statuses: write
      pull-requests: write
    env:
      GITHUB_TOKEN: ${{ github.token }}
      PATCHGATE_FORGE: github
      PATCHGATE_REMOTE: ${{ github.server_url }}/${{ github.repository }}
      PATCHGATE_CONTEXT: "patchgate"
      PATCHGATE_COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      PATCHGATE_PULL: ${{ github.event.pull_request.number }}
      PATCHGATE_INTO: ${{ github.event.pull_request.base.ref }}
      PATCHGATE_QUEUE: ${{ github.event.merge_group.head_ref }}
      PATCHGATE_LINK: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
    steps:
      - name: Install patchgate
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv gate
          gate/bin/pip install --quiet uv
          gate/bin/uv pip install --quiet --python gate "${GATE_PACKAGE:?Set it to where patchgate is.}"
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        if: needs.judge.result == 'success'
        continue-on-error: true
        with:
          name: patchgate
          path: ${{ runner.temp }}/report
      - run: '"$RUNNER_TEMP/gate/bin/patchgate" publish "$RUNNER_TEMP/report/report.json"'

  # This job applies `/patchgate accept` to the verdict that is shown. It runs no gate.
  accept:
    if: >-
      github.event_name == 'issue_comment' && github.event.issue.pull_request &&
      (contains(github.event.comment.body, '/pa') || contains(github.event.comment.body, 'patchgate') ||
      contains(github.event.changes.body.from, '/patchgate'))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      statuses: write
      pull-requests: write
    env:
      GITHUB_TOKEN: ${{ github.token }}
      PATCHGATE_FORGE: github
      PATCHGATE_REMOTE: ${{ github.server_url }}/${{ github.repository }}
      PATCHGATE_CONTEXT: "patchgate"
      PATCHGATE_PULL: ${{ github.event.issue.number }}
    steps:
      - name: Install patchgate
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv gate
          gate/bin/pip install --quiet uv
          gate/bin/uv pip install --quiet --python gate "${GATE_PACKAGE:?Set it to where patchgate is.}"
      - run: '"$RUNNER_TEMP/gate/bin/patchgate" publish'

  # Only this job saves the cache, and it runs only code that has been merged.
  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: patchgate-baseline
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install patchgate
        run: |
          cd "$RUNNER_TEMP"
          python3 -m venv gate
          gate/bin/pip install --quiet uv
          gate/bin/uv pip install --quiet --python gate "${GATE_PACKAGE:?Set it to where patchgate is.}"
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/cache
          key: patchgate-${{ github.sha }}
          restore-keys: patchgate-
      - name: Load the environment and the baseline
        continue-on-error: true
        run: '"$RUNNER_TEMP/gate/bin/patchgate" cache load "$RUNNER_TEMP/cache"'
      - name: Fetch the commits
        env:
          TOKEN: ${{ github.token }}
          BASE: ${{ github.ref }}
          HEAD: ${{ github.sha }}
        run: |
          # The change is fetched only as git objects. The working tree stays the base's,
          # so nothing on the runner reads the candidate's files as settings or code.
          BASE=${BASE#refs/heads/}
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
      - name: Freeze the baseline
        env:
          PIP_INDEX_URL: ${{ secrets.PATCHGATE_INDEX_URL }}
          PIP_EXTRA_INDEX_URL: ${{ secrets.PATCHGATE_EXTRA_INDEX_URL }}
        run: |
          # Only this job's own store may be cut down, and never a team's lasting one.
          unset PATCHGATE_STORE
          "$RUNNER_TEMP/gate/bin/patchgate" freeze "$GATE_PROJECT" --base HEAD
          "$RUNNER_TEMP/gate/bin/patchgate" gc --keep-days 2
      - name: Pack the environment and the baseline
        run: '"$RUNNER_TEMP/gate/bin/patchgate" cache save "$RUNNER_TEMP/cache"'
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/cache
          key: patchgate-${{ github.sha }}
