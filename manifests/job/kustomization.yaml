# To remove this, delete the Job first. Its Helm needs the account's rights to stop cleanly:
#   kubectl -n cattle-system delete job helm-reconcile --cascade=foreground
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml, job.yaml]
