# patchgate with Prefect, for the server and the workers. Build it from the repository's root.
ARG PYTHON_IMAGE=python:3.12-slim
FROM ${PYTHON_IMAGE}

RUN command -v git-lfs || (apt-get update \
    && apt-get install -y --no-install-recommends git git-lfs openssh-client \
    && rm -rf /var/lib/apt/lists/*)
COPY . /src
RUN python3 -m venv /opt/patchgate \
    && /opt/patchgate/bin/pip install --no-cache-dir uv \
    && /opt/patchgate/bin/uv export --quiet --project /src --frozen --no-dev --no-emit-project -o /src/locked.txt \
    && /opt/patchgate/bin/pip install --no-cache-dir --requirement /src/locked.txt \
    && /opt/patchgate/bin/pip install --no-cache-dir --no-deps /src
ENV PATH=/opt/patchgate/bin:$PATH
