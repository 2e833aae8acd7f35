apiVersion: v1
kind: Namespace
metadata:
  name: helm-reconcile
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helm-reconcile-watch
  namespace: helm-reconcile
---
# It can change nothing. But Helm keeps its records in Secrets, and RBAC cannot select those alone.
# So whoever may run a pod in this namespace can read every Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helm-reconcile-watch
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
  # The rest only tells who owns a stuck release, and whether its Helm still runs.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [management.cattle.io]
    resources: [settings]
    verbs: [list]
  - apiGroups: [catalog.cattle.io]
    resources: [clusterrepos, operations]
    verbs: [get, list]
  - apiGroups: [fleet.cattle.io]
    resources: [bundles, bundledeployments]
    verbs: [get, list]
  - apiGroups: [helm.cattle.io]
    resources: [helmcharts, helmchartconfigs]
    verbs: [get, list]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helm-reconcile-watch
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: helm-reconcile-watch
subjects:
  - kind: ServiceAccount
    name: helm-reconcile-watch
    namespace: helm-reconcile
