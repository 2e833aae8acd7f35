# Harvester's upgrade image with the drop-in, for the Upgrade's spec.upgradeImage (Harvester 1.7 or
# later). Build it in the unpacked package:
#
#   docker build -f manifests/upgrade-image/Dockerfile \
#     --build-arg FROM_VERSION=v1.7.0 --build-arg TO_VERSION=v1.7.1 -t IMAGE .
#
# FROM_VERSION may name several versions, as in v1.7.0,v1.7.1.
# --build-arg HOOK_FLAGS='--grace 1m' gives more flags to `helm-reconcile hook`.
ARG TO_VERSION
FROM docker.io/rancher/harvester-upgrade:${TO_VERSION}
ARG FROM_VERSION
ARG HOOK_FLAGS
ENV HELM_RECONCILE_HOOK_FLAGS=${HOOK_FLAGS}
COPY helm-reconcile /usr/local/bin/
COPY harvester /usr/local/share/helm-reconcile
RUN /usr/local/share/helm-reconcile/install-pre-hook "${FROM_VERSION}"
