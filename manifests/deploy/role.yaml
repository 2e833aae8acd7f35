# For a pipeline that deploys in one namespace. Add the other kinds that your charts have.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helm-reconcile-deploy
rules:
  # What Helm itself needs. It keeps its records in Secrets.
  - apiGroups: [""]
    resources: [secrets, configmaps, services, serviceaccounts, persistentvolumeclaims, pods]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch, create, update, patch, delete]
  # Optional: the lock and the queue.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update, delete]
  # Optional: to say why a pod fails, and to record who has changed a release.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  # Optional: --logs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
