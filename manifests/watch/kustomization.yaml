# alert.yaml needs the Prometheus Operator, so apply it by itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml, cronjob.yaml]
