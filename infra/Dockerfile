# An image for kuberay.yaml, or for a sweep on one machine. It holds the code and versions that you run:
#   semnmt cluster files DIR && docker build -t semnmt DIR
# torch's wheels bring the CUDA libraries, so the host needs only the driver.
FROM ubuntu:24.04

# KubeRay's probes use wget.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates python3-venv wget \
    && rm -rf /var/lib/apt/lists/*

USER ubuntu
WORKDIR /home/ubuntu
COPY --chown=ubuntu package semnmt/package
# The probes ask Ray's dashboard agent, which is in its `default` extra.
RUN export UV_NO_CACHE=1 && bash semnmt/package/setup.sh semnmt \
    && semnmt/uv/bin/uv pip install --python semnmt/venv -c semnmt/package/constraints.txt 'ray[default]'

ENV PATH=/home/ubuntu/semnmt/venv/bin:$PATH \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ \
    MLFLOW_DISABLE_TELEMETRY=true
CMD ["semnmt", "--help"]
