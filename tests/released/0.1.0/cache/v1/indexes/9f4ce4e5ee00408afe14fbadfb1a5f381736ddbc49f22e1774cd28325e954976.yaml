apiVersion: v1
entries:
  fleet:
  - digest: 7764d8e6d27b2e827e79731c8431fde3501de7922344761b5430d2efdbdc9ea0
    name: fleet
    urls:
    - charts/fleet-106.0.0+up0.12.0.tgz
    version: 106.0.0+up0.12.0
  fleet-crd:
  - digest: 817855b83bcadc8dfd9b66ff2ae6252f146528952f6d382ae0bd515de38e6cba
    name: fleet-crd
    urls:
    - charts/fleet-crd-106.0.0+up0.12.0.tgz
    version: 106.0.0+up0.12.0
  rancher-webhook:
  - digest: 53d78fde5dcbd169e1abb95c9a66a0f62f0ab5b232bb6e13729600eb955c4740
    name: rancher-webhook
    urls:
    - charts/rancher-webhook-106.0.0+up0.7.0.tgz
    version: 106.0.0+up0.7.0
