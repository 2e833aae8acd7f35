apiVersion: batch/v1
kind: Job
metadata:
  name: helm-reconcile
  namespace: cattle-system
spec:
  backoffLimit: 0 # The hook waits out what can pass. A restart could only loop against Rancher.
  template:
    spec:
      serviceAccountName: helm-reconcile
      restartPolicy: Never
      # Time for a running Helm to record its revision as failed, and not leave it pending.
      terminationGracePeriodSeconds: 90
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hook
          image: localhost/helm-reconcile:0.4.0
          imagePullPolicy: IfNotPresent
          # Harvester can take hours to download its ISO and get as far as Rancher.
          args: [hook, --repo, cluster, --deadline, 6h]
          env:
            - {name: HOME, value: /tmp}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: scratch
          emptyDir: {}
