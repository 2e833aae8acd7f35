# Enough to look, and to change nothing. Helm keeps its records in Secrets, and RBAC cannot select
# those alone, so bind this only to someone who may read every Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helm-reconcile-read-only
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps, services, endpoints, nodes, pods, pods/log, events,
                persistentvolumeclaims, persistentvolumes, namespaces]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [get, list]
  - apiGroups: [management.cattle.io]
    resources: [settings, managedcharts]
    verbs: [get, list]
  - apiGroups: [catalog.cattle.io]
    resources: [clusterrepos, operations]
    verbs: [get, list]
  - apiGroups: [fleet.cattle.io]
    resources: [bundles, bundledeployments, clusters]
    verbs: [get, list]
  - apiGroups: [helm.cattle.io]
    resources: [helmcharts, helmchartconfigs]
    verbs: [get, list]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list]
  - apiGroups: [harvesterhci.io]
    resources: [upgrades, settings, addons]
    verbs: [get, list]
  - apiGroups: [management.harvesterhci.io]
    resources: [upgradeplans]
    verbs: [get, list]
---
# Away from a node or a pod, bind this too: it reaches the running upgrade's release file.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helm-reconcile-read-only
  namespace: harvester-system
rules:
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get]
