# Include this job, set GATE_PACKAGE to whatever pip can install, and turn on "Pipelines must
# succeed". GATE_PROJECT names a monorepo's folder. docs/start/ci.md has an example.
# It needs a runner that allows Docker in Docker.
patchgate:
  stage: test
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  image: python:3.12
  services:
    - docker:dind
  inherit:
    default: false
  variables:
    PATCHGATE_SANDBOX: docker
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    GIT_SUBMODULE_DEPTH: "0"
    GIT_SUBMODULE_FORCE_HTTPS: "true"
    DOCKER_HOST: tcp://docker:2375
    DOCKER_TLS_CERTDIR: ""
  script:
    # Installed from another folder, since the checkout is the candidate's.
    - gate=$(mktemp -d)
    - (cd "$gate" && python3 -m venv . && bin/pip install --quiet "${GATE_PACKAGE:?}")
    # From the target project, since a fork's own branches are the author's to change.
    - target=$(printf %s "$CI_MERGE_REQUEST_PROJECT_URL" | sed "s|://|://gitlab-ci-token:$CI_JOB_TOKEN@|")
    # GitLab keeps a pipeline's result when the target changes, as it does for a stack of merge
    # requests. So a merge request into an unprotected branch must pass for the default one too.
    - |
      bases=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      if [ "$CI_MERGE_REQUEST_TARGET_BRANCH_PROTECTED" != true ] && [ "$bases" != "$CI_DEFAULT_BRANCH" ]; then
        bases="$bases $CI_DEFAULT_BRANCH"
      fi
    # The candidate could have committed a link under this name.
    - rm -rf patchgate-report
    - |
      for base in $bases; do
        git fetch --quiet --no-recurse-submodules "$target.git" "+refs/heads/$base:refs/remotes/target/$base" || exit
        # The LFS address is given, since the checkout's .lfsconfig is the candidate's.
        if git grep --quiet filter=lfs "target/$base" -- '*.gitattributes'; then
          { command -v git-lfs || { apt-get update -qq && apt-get install -y -qq git-lfs; }; } >/dev/null &&
            git -c lfs.url="$target.git/info/lfs" lfs fetch origin "target/$base" ||
            echo "Git LFS content could not be fetched."
        fi
        "$gate/bin/patchgate" check "${GATE_PROJECT:-.}" --allow-empty \
          --base "target/$base" --head "$CI_COMMIT_SHA" \
          --report patchgate-report/report.json --junit patchgate-report/report.xml \
          --html patchgate-report/report.html || exit
      done
  artifacts:
    when: always
    expose_as: patchgate
    paths:
      - patchgate-report/
    reports:
      junit: patchgate-report/report.xml
