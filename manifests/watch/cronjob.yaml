# Each Job fails while a release is stuck, and its log names the release and the next command.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: helm-reconcile-watch
  namespace: helm-reconcile
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 240
      template:
        metadata:
          labels: {app: helm-reconcile-watch}
        spec:
          serviceAccountName: helm-reconcile-watch
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: list
              image: localhost/helm-reconcile:0.4.0
              imagePullPolicy: IfNotPresent
              args: [list, --all-namespaces, --stuck, --detailed-exitcode]
              resources:
                requests: {cpu: 10m, memory: 64Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
