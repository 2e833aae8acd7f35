# What an upgrade to Harvester v1.5.0 waits for.
format: 1
rancher: v2.11.0
releases:
  - name: fleet-crd
    version: 106.0.0+up0.12.0
    appVersion: 0.12.0
  - name: fleet
    version: 106.0.0+up0.12.0
    appVersion: 0.12.0
  - name: rancher-webhook
    version: 106.0.0+up0.7.0
    appVersion: 0.7.0
