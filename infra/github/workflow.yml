# Copy this to .github/workflows/patchgate.yml. In both places, replace OWNER/patchgate and @main
# with where you keep patchgate, and a commit. Then require the status `patchgate` on the default
# branch, and `patchgate@BRANCH` on any other.
name: patchgate

# With this event the workflow comes from the default branch, so a pull request cannot rewrite its
# own gate. A public repository must allow the event in its Actions policy.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited] # `edited` includes a change of base.

permissions: {}

concurrency:
  group: patchgate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # This job runs the candidate. Give it no write permission, secret or cache.
  judge:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/patchgate/infra/github/check@main

  publish:
    needs: judge
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      statuses: write
      pull-requests: write
    steps:
      - uses: OWNER/patchgate/infra/github/publish@main
