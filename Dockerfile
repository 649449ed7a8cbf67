# Adds Leadline to the gateway's image. This file has never been built.
#
#   docker build -t openclaw-leadline .
#   docker exec GATEWAY leadline setup openclaw --yes    # then restart the container
#
# Leadline keeps its state in the gateway's state folder, which is the volume that you already have.
ARG GATEWAY_IMAGE=openclaw/openclaw:2026.9.6
FROM ${GATEWAY_IMAGE}

USER root
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /tmp/leadline
RUN python3 -m venv /opt/leadline \
    && /opt/leadline/bin/pip install --no-cache-dir -c /tmp/leadline/constraints.txt /tmp/leadline \
    && ln -s /opt/leadline/bin/leadline /usr/local/bin/leadline \
    && rm -rf /tmp/leadline
USER node
