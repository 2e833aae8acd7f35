apiVersion: v1
kind: ServiceAccount
metadata:
  name: helm-reconcile
  namespace: cattle-system
---
# These charts write CRDs, webhook configurations and ClusterRoles, and the webhook's chart binds
# cluster-admin. RBAC lets an account grant only what it holds, so no narrower role would do, short
# of one with `bind` and `escalate`, which comes to the same. Delete this after the upgrade.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helm-reconcile
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - kind: ServiceAccount
    name: helm-reconcile
    namespace: cattle-system
