# The Job, for a Harvester upgrade that has not started yet. It waits up to a week for one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../job]
patches:
  - target: {kind: Job}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --wait-for-upgrade=168h}
