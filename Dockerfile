ARG BASE=docker.io/library/python:3.13-slim
FROM $BASE

# tini reaps the processes that a user's stages orphan.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tini \
    && rm -rf /var/lib/apt/lists/*

# Our packages get an environment of their own, so that the user's versions can differ.
# The runner builds this image in every job, so SciPy's tests go before compiling, on every core.
COPY . /usr/src/stageblame
RUN PIP_NO_CACHE_DIR=1 bash /usr/src/stageblame/action/host/install.sh /opt/stageblame \
    && find /opt/stageblame/lib/*/site-packages/scipy -name tests -prune -exec rm -r {} + \
    && /opt/stageblame/bin/python -m compileall -q -j 0 /opt/stageblame/lib

# No shell, which would drop INPUT_GITHUB-TOKEN. With -I, the job's PYTHONPATH cannot reach our imports.
ENTRYPOINT ["tini", "--", "/opt/stageblame/bin/python", "-I", "/opt/stageblame/bin/stageblame-bot"]
