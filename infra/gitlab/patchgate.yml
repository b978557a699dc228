# `patchgate init --ci` writes this file. Include it, and turn on "Pipelines must succeed".
# It needs a stage named `test`, and a runner that allows Docker in Docker.
#
# GATE_PACKAGE   Whatever pip can install, such as git+https://HOST/OWNER/patchgate.git@COMMIT.
# GATE_PROJECT   The project's folder in a monorepo.
# GATE_TOKEN     With it, the verdict becomes a comment, and findings can be accepted in comments.
# GATE_ADVISORY  While it is "true", the verdict does not stop the merge.

.patchgate-steps:
  # It is installed from another folder, since the checkout is the candidate's.
  - &install |
    gate=$(mktemp -d)
    (cd "$gate" && python3 -m venv . && bin/pip install --quiet "${GATE_PACKAGE:?}")
  # A merge request could write to a cache, but not to the default branch's artifacts.
  - &load-cache |
    artifacts=$CI_API_V4_URL/projects/${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}/jobs/artifacts
    curl --silent --fail --location --output "$gate/cache.zip" \
      "$artifacts/$CI_DEFAULT_BRANCH/download?job=patchgate-baseline&job_token=$CI_JOB_TOKEN" &&
      python3 -I -m zipfile --extract "$gate/cache.zip" "$gate" &&
      "$gate/bin/patchgate" cache load "$gate/patchgate-cache" ||
      echo "No stored baseline was loaded."

patchgate: &in-docker
  stage: test
  needs: []
  rules:
    # With a token, the job `patchgate-publish` decides the merge.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && ($GATE_TOKEN || $GATE_ADVISORY == "true")
      allow_failure: true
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
    # The candidate could have committed a link or a report under this name.
    - rm -rf patchgate-report && mkdir -p patchgate-report/bases
    - *install
    - *load-cache
    # From the target project, since a fork's own branches are the author's to change.
    - target=$(printf %s "$CI_MERGE_REQUEST_PROJECT_URL" | sed "s|://|://gitlab-ci-token:$CI_JOB_TOKEN@|")
    # GitLab keeps a pipeline's result when the target changes, as it does for a stack of merge
    # requests. So a merge request into an unprotected branch must pass for the default one too.
    - &list-bases |
      bases=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      if [ "$CI_MERGE_REQUEST_TARGET_BRANCH_PROTECTED" != true ] && [ "$bases" != "$CI_DEFAULT_BRANCH" ]; then
        bases="$bases $CI_DEFAULT_BRANCH"
      fi
      head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
      status=0
    - |
      for base in $bases; do
        git fetch --quiet --no-recurse-submodules "$target.git" "+refs/heads/$base:refs/remotes/target/$base" || exit
        # The LFS address is given, since the checkout's .lfsconfig is the candidate's.
        if git grep --quiet filter=lfs "target/$base" -- '*.gitattributes'; then
          { command -v git-lfs || { apt-get update -qq && apt-get install -y -qq git-lfs; }; } >/dev/null &&
            git -c lfs.url="$target.git/info/lfs" lfs fetch origin "target/$base" ||
            echo "Git LFS content could not be fetched."
        fi
        # Findings can be accepted only if every gate has run.
        "$gate/bin/patchgate" check "${GATE_PROJECT:-.}" --allow-empty ${GATE_TOKEN:+--keep-going} \
          --base "target/$base" --head "$head" \
          --report patchgate-report/report.json --junit patchgate-report/report.xml \
          --html patchgate-report/report.html || status=$?
        test -n "$GATE_TOKEN" || test "$status" = 0 || break
        mkdir -p "patchgate-report/bases/$base"
        cp patchgate-report/report.json "patchgate-report/bases/$base" || true
      done
      exit "$status"
  artifacts:
    when: always
    expose_as: patchgate
    paths:
      - patchgate-report/
    reports:
      junit: patchgate-report/report.xml

# A comment starts no pipeline. After `/patchgate accept`, run this job again.
patchgate-publish:
  stage: test
  needs: [patchgate]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $GATE_TOKEN
      when: always
  image: python:3.12
  inherit:
    default: false
  variables:
    GIT_STRATEGY: empty
  script:
    - *install
    - *list-bases
    # GitLab refuses a status that has the name of a job.
    - |
      for base in $bases; do
        GITLAB_TOKEN=$GATE_TOKEN PATCHGATE_ADVISORY=$GATE_ADVISORY "$gate/bin/patchgate" publish \
          "patchgate-report/bases/$base/report.json" --remote "$CI_MERGE_REQUEST_PROJECT_URL" \
          --commit "$head" --pull "$CI_MERGE_REQUEST_IID" --into "$base" \
          --context patchgate/verdict --link "$CI_PIPELINE_URL" --exit-status || status=$?
      done
      test "$GATE_ADVISORY" = true || exit "$status"

patchgate-baseline:
  <<: *in-docker
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      allow_failure: true
  script:
    - *install
    - *load-cache
    # Only this job's own store may be cut down, and never a team's lasting one.
    - unset PATCHGATE_STORE
    - '"$gate/bin/patchgate" freeze "${GATE_PROJECT:-.}" --base HEAD'
    - '"$gate/bin/patchgate" gc --keep-days 2'
    - '"$gate/bin/patchgate" cache save patchgate-cache'
  artifacts:
    expire_in: 1 day # GitLab keeps the newest for longer.
    paths:
      - patchgate-cache/
