# The metrics are those of kube-state-metrics. Without the Prometheus Operator, use what is under
# `spec` as a rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: helm-reconcile-watch
  namespace: helm-reconcile
spec:
  groups:
    - name: helm-reconcile
      rules:
        # A running upgrade is pending too, so a few failed Jobs mean nothing.
        - alert: HelmReleaseStuck
          expr: |
            time() - (
              kube_cronjob_status_last_successful_time{namespace="helm-reconcile", cronjob="helm-reconcile-watch"}
              or kube_cronjob_created{namespace="helm-reconcile", cronjob="helm-reconcile-watch"}
            ) > 30 * 60
          labels:
            severity: warning
          annotations:
            summary: For 30 minutes, a Helm release has been stuck or the check could not run.
            description: "See which one: kubectl -n helm-reconcile logs -l app=helm-reconcile-watch --tail=-1"
