format: 1
rancher: v2.11.0
releases:
- name: fleet-crd
  namespace: cattle-fleet-system
  chart: fleet-crd
  version: 106.0.0+up0.12.0
  policy: exact
  appVersion: 0.12.0
  sha256: 817855b83bcadc8dfd9b66ff2ae6252f146528952f6d382ae0bd515de38e6cba
- name: fleet
  namespace: cattle-fleet-system
  chart: fleet
  version: 106.0.0+up0.12.0
  policy: exact
  appVersion: 0.12.0
  sha256: 7764d8e6d27b2e827e79731c8431fde3501de7922344761b5430d2efdbdc9ea0
- name: rancher-webhook
  namespace: cattle-system
  chart: rancher-webhook
  version: 106.0.0+up0.7.0
  policy: exact
  appVersion: 0.7.0
  sha256: 53d78fde5dcbd169e1abb95c9a66a0f62f0ab5b232bb6e13729600eb955c4740
