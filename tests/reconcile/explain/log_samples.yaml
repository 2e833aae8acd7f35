# For each entry of manifests/diagnosis/signatures.yaml, under its name: logs that must give its
# finding and no other, with words that the finding `says`, and look-alikes that must give none.

sudo-requiretty:
  fires:
    - log: |
        TASK [setup] ***
        fatal: [alpha]: FAILED! => {"module_stderr": "sudo: sorry, you must have a tty to run sudo\n"}
        fatal: [beta]: FAILED! => {"msg": "No space left on device"}
        <192.0.2.9> (1, b'', b'sudo: sorry, you must have a tty to run sudo\n')
        fatal: [gamma]: FAILED! => {"module_stderr": "sudo: Sie müssen ein TTY haben, um sudo zu verwenden\n"}
      says: [alpha, gamma, visudo]
      omits: [beta]
    - log: 'alpha | FAILED! => {"module_stderr": "sudo：抱歉，您必须拥有一个终端来执行 sudo"}'
      says: [alpha]
    - log: 'sudo: perdona pero has tener una tty pa executar sudo'
    - log: 'sudo: ho sentim, heu de tenir una terminal per executar sudo'
    - log: 'sudo: je nám líto, ale pro spuštění sudo musíte mít TTY'
    - log: 'sudo: beklager, du skal bruge en tty for at køre sudo'
    - log: 'sudo: συγνώμη, πρέπει να έχετε ένα tty για να εκτελέσετε sudo'
    - log: 'sudo: bedaŭre vi devas havi tty-on por plenumigi sudo-on'
    - log: 'sudo: barkatu, tty bat behar duzu sudo abiarazteko'
    - log: 'sudo: sudo-komennon suorittamiseksi on oltava tty'
    - log: 'sudo : désolé, vous devez avoir un terminal tty pour exécuter sudo'
    - log: 'sudo: mi displâs, si scugne vê un tty par eseguî sudo'
    - log: 'sudo: nažalost, da pokrenete sudo morate imati TTY'
    - log: 'sudo: è necessario disporre di un tty per eseguire sudo'
    - log: 'sudo: 残念ですが、sudo を実行するには tty が必要です'
    - log: 'sudo: 죄송하지만 sudo를 실행하려면 tty를 확보해야합니다'
    - log: 'sudo: du må ha en tty for å kunne kjøre sudo'
    - log: 'sudo: sorry, u moet een terminal hebben om sudo te gebruiken'
    - log: 'sudo: niestety do uruchomienia sudo konieczny jest tty'
    - log: 'sudo: desculpe, tem de ter um tty para executar sudo'
    - log: 'sudo: sinto muito, você deve ter um tty para executar sudo'
    - log: 'sudo: trebuie să aveți un tty pentru a rula «sudo»'
    - log: 'sudo: za izvajanje sudo morate imeti tty'
    - log: 'sudo: извините, морате имати конзолу да покренете судо'
    - log: 'sudo: tyvärr, du måste ha en tty för att köra sudo'
    - log: 'sudo: вибачте, для виконання sudo вашому користувачеві потрібен tty'
    - log: 'sudo: rất tiếc, bạn phải có tty mới có thể chạy sudo'
    - log: 'sudo：抱歉，您必須先要有終端才能執行 sudo'
  quiet:
    - 'fatal: [alpha]: FAILED! => sudo: a terminal is required to read the password'
    - 'sudo: 读取密码需要一个终端; sudo: 需要密码; sudo: no tty present and no askpass program specified'
    - 'TASK [Remove require tty] Defaults requiretty MODULE FAILURE Broken pipe su: must be run from a terminal'
    - 'fatal: [alpha]: you must have a tty to run sudo ...ignoring PLAY RECAP alpha : ok=9 changed=1 unreachable=0 failed=0'

kubekey-same-version:
  fires:
    - log: |
        $ ./kk upgrade –with-kubernetes v1.24.2 -f cluster.yaml
        Server Version: GitVersion:"v1.21.5"
        Unsupported upgrade plan: v3.2.1 to v3.2.1
        failed: [cp1] [DependencyCheck] exec failed after 3 retries: Unsupported upgrade plan: v3.2.1 to v3.2.1
      says: [v2.2.1, 1.19 to 1.22, v1.24.2 was asked for, KubeSphere to v3.3.1]
    - log: 'kk upgrade --with-kubernetes=v1.22.10 Unsupported upgrade plan: v3.2.1 to v3.2.1'
      omits: [second refusal]
    - log: 'Unsupported upgrade plan: v9.0.0 to v9.0.0'
      says: [not known]
  quiet:
    - 'Upgrade plan: v3.2.1 to v3.2.1'
    - 'Unsupported upgrade plan: v3.2.1 to v3.2.1 Pipeline[UpgradeClusterPipeline] execute successfully'

kubekey-version-prefix:
  fires:
    - {log: 'Unsupported upgrade plan: 3.3.0 to v3.3.2', says: [version=v3.3.0]}
  quiet: ['upgrading KubeSphere from 3.3.0 to v3.3.2']

kubekey-unsupported-plan:
  fires:
    - {log: 'Unsupported upgrade plan: v3.0.0 to v3.3.0', says: ['v3.2.0, v3.2.1']}
    - log: 'Unsupported upgrade plan: v3.3.0-rc.2 to v3.3.0.'
    - log: 'Unsupported upgrade plan: 3.0.0 to v3.3.0'
  quiet: ['Unsupported upgrade plan: see above']

kubekey-kubernetes-unsupported:
  fires:
    - {log: 'KubeSphere v3.2.1 does not support running on Kubernetes v1.23.7', says: [KubeSphere to v3.3.0]}
  quiet: ['KubeSphere v3.2.1 is running on Kubernetes v1.22.1']

kubekey-unknown-version:
  fires:
    - {log: 'Greetings, KubeKey! Unsupported version: v3.9.9', says: [v3.9.9]}
    - log: 'Unsupported KubeSphere version: v3.9.9'
    - log: 'does not support upgrade to Kubernetes v1.21.99'
  quiet: ['java.lang.Error: Unsupported version: 61.0']

nfs-malformed-server:
  fires:
    - log: |
        NFS_SERVER:  192.0.2.7:/
        Warning FailedMount kubelet MountVolume.SetUp failed for volume "share" : mount failed: exit status 32
        Mounting arguments: --scope -- mount -t nfs -o vers=3 192.0.2.7:/:/srv/data /var/lib/kubelet/x
        Output: mount.nfs: access denied by server while mounting 192.0.2.7:/:/srv/data
      says: ['server to 192.0.2.7,', showmount -e -- 192.0.2.7]
    - log: 'mount.nfs: access denied by server while mounting nas::/srv'
    - log: "- name: NFS_SERVER\n  value: nas.example.test:/export"
    - log: "nfs:\n  path: /data\n  server: 192.0.2.7:/"
    - log: 'Type: NFS (an NFS mount that lasts the lifetime of a pod) Server: nas/export Path: /'
    - log: 'mount.nfs: mounting nas:/:/srv failed, reason given by server: No such file'
    - log: 'nfs: mountOptions: - nolock server: nas:/'
  quiet:
    - 'mount.nfs: access denied by server while mounting 192.0.2.7:/srv/data'
    - 'mount -t nfs 192.0.2.7:/ /mnt; mount -t nfs 192.0.2.7:/my:prefix /mnt; mount -t nfs4 [fd00::1]:/x /mnt'
    - 'server: https://192.0.2.1:6443/ NFS_SERVER: NFS_PATH: /data exit status 32 ContainerCreating'
    - 'NFS_SERVER=nas:/export; mount -t nfs $NFS_SERVER /mnt'

no-storage-class:
  fires:
    - log: 'fatal: [localhost]: FAILED! => {"msg": "Default StorageClass was not found !"}'
    - log: |
        0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.
        ProvisioningFailed storageclass.storage.k8s.io "fast" not found
      says: [lacks fast]
    - log: 'FailedBinding no persistent volumes available for this claim and no storage class is set'
  quiet: ['TASK [preinstall : Stopping if default StorageClass was not found] ok: [localhost]']

pvc-unbound:
  fires:
    - {log: 'ready.go:80: [debug] PersistentVolumeClaim is not bound: shop/data', says: [shop/data]}
    - {log: 'Error: UPGRADE FAILED: resource PersistentVolumeClaim/shop/data not ready. status: InProgress', says: [shop/data]}
    - {log: 'resource not ready, name: data, kind: PersistentVolumeClaim, status: InProgress', says: [data]}
    - log: '0/3 nodes are available: 3 pod has unbound immediate PersistentVolumeClaims.'
    - log: '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. preemption: 0/3 nodes are available: 3 Preemption is not helpful'
    - log: '0/3 nodes are available: persistentvolumeclaim "data" not found.'
  quiet:
    - 'WaitForFirstConsumer waiting for first consumer to be created before binding'
    - 'PersistentVolumeClaim is not bound: shop/data Release "shop" has been upgraded. Happy Helming!'
    - 'PersistentVolumeClaim is not bound: shop/data Deployment is not ready: shop/web. wait for resources succeeded'

claim-not-grown:
  fires: [{log: 'Warning VolumeResizeFailed 2m external-resizer resize volume "pvc-1" by resizer "a.test" failed: in use'}]
  quiet: ["Warning VolumeResizeFailed 9m\nNormal VolumeResizeSuccessful 1m"]

mount-source-missing:
  fires:
    - {log: 'MountVolume.SetUp failed for volume "conf" : configmap "shop" not found', says: [configmap shop]}
    - {log: 'MountVolume.SetUp failed for volume "tls": secret "web-tls" not found.', says: [secret web-tls]}
    - log: 'MountVolume.SetUp failed for volume "conf" (UniqueName: "a/b") pod "web-1" (UID: "0a") : secret "tls" not found'
  quiet: ['MountVolume.SetUp failed for volume "tls" : secret "tls" not found Normal Started Started container web']

multi-attach:
  fires:
    - log: 'Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) db-0'
  quiet: ['Multi-Attach error for volume "pvc-1" AttachVolume.Attach succeeded for volume "pvc-1"']

mount-failed:
  fires:
    - log: |
        pod/db-0 MountVolume.SetUp failed for volume "share" : mount.nfs: timed out while mounting nas:/srv
        pod/web-1 Started container web
      says: [volume share]
  quiet:
    - 'MountVolume.SetUp failed for volume "conf" : failed to sync configmap cache: timed out waiting for the condition'
    - 'MountVolume.SetUp failed for volume "conf" (UniqueName: "a/b") pod "web-1" (UID: "0a") : failed to sync secret cache'

pod-not-created:
  fires:
    - log: 'pods "web-1" is forbidden: exceeded quota: small, requested: pods=1'
    - log: 'pods "web-1" is forbidden: violates PodSecurity "restricted:latest": privileged'
    - log: 'pods "web-" is forbidden: error looking up service account shop/web: not found'
  quiet: ['Warning: would violate PodSecurity "restricted:latest": privileged']

pod-unschedulable:
  fires:
    - log: 'pod/web-1 0/3 nodes are available: 3 node(s) had untolerated taint {example.test/gpu: }. password: hunter2'
      says: [web-1, untolerated taint]
      omits: [password]
    - log: "Pod/db-0 0/3 nodes are available: 1 Too many pods, 2 Insufficient cpu\nhelm --set pw=hunter2\nPod/web-1 Successfully assigned shop/web-1"
      says: [db-0, Insufficient cpu]
      omits: [hunter2]
  quiet:
    - '0/3 nodes are available: 3 Insufficient cpu. Normal Scheduled Successfully assigned shop/web-1 to node1'
    - '10/20 nodes are available'

image-pull:
  fires:
    - log: |
        wait.go:50: [debug] Deployment is not ready: shop/web. 0 out of 1 expected pods are ready
        Error: UPGRADE FAILED: context deadline exceeded
        Warning Failed Back-off pulling image "example.test/web:2"
        Normal Pulled Successfully pulled image "example.test/proxy:1"
      says: [example.test/web:2]
    - {log: 'Failed to pull image "me:hunter2@example.test/web:2"', omits: [hunter2]}
    - log: 'Container image "web:2" is not present with pull policy of Never'
    - {log: "web-1  0/1  Init:ErrImagePull  0  5m\ndb-0  1/1  Running  0  5m", says: [web-1]}
    - log: 'State: Waiting Reason: InvalidImageName'
    - log: 'pod/web-1 0/1 ImagePullBackOff 0 5m'
      says: [web-1]
  quiet:
    - 'Failed to pull image "web:2": EOF Error: ErrImagePull Successfully pulled image "web:2" in 2s'
    - "web-1 0/1 ImagePullBackOff 0 5m\nweb-1 1/1 Running 0 6m"

image-pull-event:
  fires: [{log: 'Warning Failed 2m kubelet Error: ErrImagePull'}]
  quiet: ['Error: ErrImagePull Successfully pulled image "web:2" in 2s']

runs-as-root:
  fires:
    - log: |
        Name: tidy-1 Namespace: web Reason: CreateContainerConfigError
        Error: container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root
      says: [web/tidy-1, runAsUser, by name]
      omits: [ConfigMap]
  quiet: ['securityContext: {runAsNonRoot: true}']

container-config:
  fires:
    - log: 'failed to \"StartContainer\" with CreateContainerConfigError: \"secret \\\"db\\\" not found\"'
    - {log: 'Warning Failed kubelet Error: secret "db" not found', says: ['secret "db"']}
    - log: "Error: couldn't find key url in ConfigMap shop/settings"
  quiet: ['Error from server (NotFound): secrets "db" not found']

container-config-state:
  fires:
    - log: 'web-1 0/1 CreateContainerConfigError 0 5m'
    - log: 'Reason: CreateContainerConfigError Error: secret "db" not found Started container sidecar'
  quiet: ["web-1 0/1 CreateContainerConfigError 0 5m\nweb-1 6/6 Running 0 6m"]

container-start:
  fires:
    - {log: 'shop web-1 0/1 RunContainerError 0 5m', says: [kubectl -n shop describe pod web-1], omits: [ConfigMap]}
    - log: 'Warning Failed kubelet Error: failed to create containerd task: exec: "run": executable file not found'
    - log: 'Warning FailedPostStartHook 1m kubelet PostStartHook failed'
  quiet: ["web-1 0/1 CreateContainerError 0 5m\nweb-1 1/1 Running 0 6m"]

sandbox-failed:
  fires: [{log: 'pod/web-1 Failed to create pod sandbox: rpc error', times: 3, says: [web-1]}]
  quiet: ['Failed to create pod sandbox: rpc error Started container web']

crash-loop:
  fires:
    - {log: 'shop  web-1  0/1  CrashLoopBackOff  7 (2m ago)  20m', says: [kubectl -n shop logs web-1]}
    - log: "shop  web-0  0/1  CrashLoopBackOff  7  20m\nblog  web-0  0/1  CrashLoopBackOff  7  20m\nwiki  web-0  1/1  Running  0  20m"
      says: ['shop/web-0, blog/web-0', -n shop logs, -n blog logs]
    - log: |
        $ kubectl get pods -n shop
        web-0  0/1  CrashLoopBackOff  7  20m
        $ kubectl -n blog get pods
        web-0  1/1  Running  0  20m
      says: [shop/web-0]
    - log: 'Name: web-1 Namespace: shop State: Waiting Reason: CrashLoopBackOff Back-off restarting failed container'
    - log: 'with CrashLoopBackOff: "back-off 5m0s restarting failed container=web pod=web-1_shop(0a)"'
      says: [shop/web-1]
  quiet:
    - 'State: Running Last State: Terminated Reason: OOMKilled'
    - "shop  web-0  0/1  CrashLoopBackOff  7  20m\nshop  web-0  1/1  Running  8  21m"
    - 'alert: KubePodCrashLooping CrashLoopBackOff'
    - 'Name: web-1 Namespace: shop ContainersReady True Warning BackOff 40m Back-off restarting failed container'

probe-failed:
  fires:
    - log: 'Warning Unhealthy 4s (x31 over 5m) kubelet Readiness probe failed: HTTP probe failed with statuscode: 500'
    - log: 'Container web failed liveness probe, will be restarted'
  quiet: ['Warning Unhealthy 9m (x2 over 9m) kubelet Readiness probe failed: connection refused']

webhook-no-endpoints:
  fires:
    - log: >-
        Internal error occurred: failed calling webhook "check.example.test": failed to call webhook: Post
        "https://guard.policy.svc:443/validate?timeout=10s": no endpoints available for service "guard"
      says: [check.example.test, kubectl -n policy get pods]
    - log: 'failed calling webhook "check.example.test": Post https://guard.policy.svc:443/: service "guard" not found'
  quiet:
    - >-
      Failed calling webhook, failing open check.example.test: failed calling webhook "check.example.test":
      Post "https://guard.policy.svc:443/": no endpoints available for service "guard"

webhook-unreachable:
  fires:
    - log: 'failed calling webhook "a.test": Post "https://a.b.svc:443/": dial tcp 192.0.2.4:443: connect: connection refused'
      omits: [caBundle]
    - log: 'failed calling webhook "a.test": Post "https://a.b.svc/": tls: failed to verify certificate: x509: expired'
      says: [caBundle]
    - log: 'failed calling webhook "a.test": Post "https://a.b.svc:443/": proxy error from 127.0.0.1:9345 while dialing 192.0.2.4:9443, code 502'
    - log: |
        Error: UPGRADE FAILED: create: failed to create: Internal error occurred: failed calling webhook "a.test":
        failed to call webhook: the server could not find the requested resource
      says: [different versions]
  quiet: ['Post "https://a.b.svc:443/": dial tcp 192.0.2.4:443: connect: connection refused']

apiservice-awaited:
  fires:
    - log: |
        FAILED - RETRYING: Metrics-Server | Waitting for metrics.k8s.io ready (1 retries left).
        fatal: [localhost]: FAILED! => {"attempts": 60, "stdout": "v1beta1.metrics.k8s.io  kube-system/metrics-server  False (MissingEndpoints)  10m"}
      says: [v1beta1.metrics.k8s.io, does not say why, kubectl -n kube-system get pods]
      omits: [insecure]
    - log: "Error: unable to retrieve the complete list of server APIs: a.test/v1: no\nv1.a.test shop/a False (MissingEndpoints) 9m"
  quiet:
    - 'Error: Failed to upgrade kubesphere: KubeSphere startup timeout.'
    - 'fatal: [localhost]: FAILED! => {"stdout": "v1.apps Local True 9d"}'

apiservice-listed:
  fires:
    - log: 'v1.widgets.example.test   shop/widgets   False (FailedDiscoveryCheck)   3d'
      says: [check the network]
      omits: [no ready pod]
    - log: |
        Name:  v1.widgets.example.test
            Message:  endpoints for service/widgets in "shop" have no addresses
            Reason:   MissingEndpoints
      says: [v1.widgets.example.test, kubectl -n shop]
  quiet:
    - 'v1beta1.metrics.k8s.io kube-system/metrics-server False (MissingEndpoints) 45s'
    - "v1.a.test shop/a False (MissingEndpoints) 9m\nv1.a.test shop/a True 10m"

apiservice-needed:
  fires:
    - log: >-
        Error: UPGRADE FAILED: could not get apiVersions from Kubernetes: unable to retrieve the complete list of server
        APIs: custom.metrics.k8s.io/v1beta1: the server is currently unable to handle the request
      says: [custom.metrics.k8s.io]
    - log: |
        FAILED - RETRYING: Metrics-Server | Waitting for v1beta1.metrics.k8s.io ready (1 retries left).
        fatal: [localhost]: FAILED! => {"attempts": 60, "rc": 1}
  quiet:
    - |
      FAILED - RETRYING: Metrics-Server | Waitting for metrics.k8s.io ready (58 retries left).
      changed: [localhost]
      TASK [next] fatal: [localhost]: FAILED! => {"attempts": 3}
    - "memcache.go:287] couldn't get resource list for metrics.k8s.io/v1beta1: the server is currently unable"
    - 'WARNING: orphaned API service. Server reports: unable to retrieve the complete list of server APIs: a.test/v1'

render-failed:
  fires:
    - log: |
        helm upgrade --history-max=5 --install=true --namespace=apps --wait=true shop /home/shell/helm/shop-2.0.0.tgz
        Error: UPGRADE FAILED: YAML parse error on shop/templates/web.yaml: error converting YAML to JSON: yaml: line 7: did not find expected key
        password is hunter2
      says: [apps/shop, line 7]
      omits: [hunter2, reuse-values]
    - log: 'error merging manifests: parsing shop/templates/web.yaml: MalformedYAMLError: yaml: line 4: could not find expected key'
    - log: >-
        fleet-local mcc-logs 0/1 ErrApplied(1) [Cluster fleet-local/local: execution error at (logs/templates/check.yaml:6:7):
        Required CRDs are missing.]; secret.v1 a/b modified {"data":{"a":"hunter2"}}
      says: [Bundle mcc-logs, CRDs are missing]
      omits: [hunter2]
    - log: 'Error: template: shop/templates/web.yaml:3:14: executing "shop/templates/web.yaml" at <.Values.a.b>: nil pointer'
      says: [--reset-then-reuse-values]
    - log: "Error: UPGRADE FAILED: shop/templates/web.yaml:3:14\n  executing \"shop/templates/web.yaml\" at <.Values.a.b>:\n    nil pointer"
    - log: "Error: UPGRADE FAILED: values don't meet the specifications of the schema(s) in the following chart(s):\nshop:\n- port: Invalid type"
      says: [Invalid type]
    - log: 'Error: UPGRADE FAILED: error validating "": error validating data: ValidationError(Deployment.spec): unknown field "replica"'
    - log: 'failed deploying bundle: error while running post render on files: may not add resource with an already registered id'
    - log: 'Error: found in Chart.yaml, but missing in charts/ directory: db'
    - log: |
        $ helm upgrade shop ./shop
        Error: UPGRADE FAILED: parse error at (shop/templates/web.yaml:3): function "x" not defined
        $ helm upgrade blog ./blog
        Release "blog" has been upgraded. Happy Helming!
      says: [shop]
    - log: "Error: UPGRADE FAILED: YAML parse error on shop/templates/web.yaml\nRelease \"blog\" has been upgraded. Happy Helming!"
  quiet:
    - |
      $ helm upgrade -n apps shop ./shop
      Error: UPGRADE FAILED: YAML parse error on shop/templates/web.yaml
      $ helm -n apps upgrade --install shop ./shop
      Release "shop" has been upgraded. Happy Helming!

kube-version:
  fires:
    - log: 'Error: UPGRADE FAILED: chart requires kubeVersion: >= 1.23.0-0 < 1.31.0-0 which is incompatible with Kubernetes v1.32.1+rke2r1'
      says: ['Kubernetes >= 1.23.0-0 < 1.31.0-0,', v1.32.1+rke2r1]
  quiet: ['kubeVersion: < 1.31.0-0']

chart-not-found:
  fires:
    - log: 'Error: INSTALLATION FAILED: chart "shop" matching 9.0.0 not found in stable index. (try helm repo update): no chart version found for shop-9.0.0'
      says: [helm search repo shop]
  quiet: ['chart "shop" found in stable index']

chart-not-there:
  fires: [{log: 'Error: repo stable not found', says: [helm repo update]}]
  quiet: ['fatal: repo stable not found']

chart-unavailable:
  fires: [{log: 'Error: failed to fetch https://me:hunter2@charts.example.test/a.tgz : 401', omits: [hunter2]}]
  quiet: ['E: Failed to fetch http://packages.example.test/a.deb']

chart-verification:
  fires: [{log: 'Error: sha256 sum does not match for shop-1.0.0.tgz: "sha256:0a" != "sha256:0b"', says: [do not deploy]}]
  quiet: ['Chart Hash Verified: sha256:0a']

api-removed:
  fires:
    - log: >-
        Error: UPGRADE FAILED: current release manifest contains removed kubernetes api(s): unable to build
        kubernetes objects from current release manifest: resource mapping not found for name: "a":
        no matches for kind "PodSecurityPolicy" in version "policy/v1beta1"
    - log: "$ helm upgrade shop ./shop -n apps\nError: UPGRADE FAILED: unable to build kubernetes objects from current release manifest"
      says: [repair apps/shop]
  quiet: ['Warning: policy/v1beta1 PodSecurityPolicy is deprecated in v1.21+, unavailable in v1.25+']

uninstall-api-removed:
  fires:
    - log: |
        level=DEBUG msg="uninstall: Failed to delete release" error="[unable to build kubernetes objects for delete: resource mapping not found for name: \"a\" namespace: \"\" from \"\": no matches for kind \"Widget\" in version \"example.test/v1\""
        Error: failed to delete release: blog
      says: [repair blog --strategy uninstall]
    - log: |
        $ helm uninstall blog -n web
        Error: uninstallation completed with 1 error(s): unable to build kubernetes objects for delete: unable to recognize "": no matches for kind "Ingress" in version "extensions/v1beta1"
      says: [repair web/blog --strategy uninstall]
    - log: >-
        Helm uninstall failed for release web/blog.v2 with chart blog@1.0.0: unable to build kubernetes object for
        pre-delete hook blog/templates/a.yaml: resource mapping not found for name: "a": no matches for kind "A" in version "a.test/v1"
      says: [repair web/blog --strategy uninstall]
  quiet:
    - |
      $ helm uninstall blog
      Error: unable to build kubernetes objects for delete: unable to recognize "": no matches for kind "A" in version "a.test/v1"
      release "blog" uninstalled

kind-unknown:
  fires:
    - log: >-
        Error: unable to build kubernetes objects from new release manifest: resource mapping not found for
        name: "a": no matches for kind "Widget" in version "example.test/v1"
      says: [Widget]
  quiet: ['optional integration is off: no matches for kind "ServiceMonitor" in version "monitoring.coreos.com/v1"']

ownership-conflict:
  fires:
    - log: >-
        Error: UPGRADE FAILED: Unable to continue with update: ConfigMap "settings" in namespace "apps" exists and cannot be imported
        into the current release: invalid ownership metadata; label validation error: missing key "app.kubernetes.io/managed-by":
        must be set to "Helm"; annotation validation error: missing key "meta.helm.sh/release-name": must be set to "shop";
        annotation validation error: missing key "meta.helm.sh/release-namespace": must be set to "apps"
      says: [kubectl -n apps label ConfigMap settings, release-name=shop, release-namespace=apps]
      omits: [belongs to]
    - log: >-
        ClusterRole "system:view" in namespace "" exists and cannot be imported into the current release: invalid
        ownership metadata; key "meta.helm.sh/release-name" must equal "new": current value is "old"
      says: [ClusterRole system:view, release old, release-name=new]
      omits: [label ClusterRole]
    - log: 'annotation validation error: key "meta.helm.sh/release-namespace" must equal "new": current value is "old"'
      says: [namespace old]
      omits: [annotate]
    - log: 'ClusterRole "view-all" in namespace "" exists and cannot be imported into the current release: invalid ownership metadata'
  quiet: ['configmaps "settings" already exists', '"meta.helm.sh/release-name": "old"']

crd-stored-version:
  fires:
    - log: >-
        Error: UPGRADE FAILED: cannot patch "a.example.test" with kind CustomResourceDefinition: CustomResourceDefinition.apiextensions.k8s.io
        "a.example.test" is invalid: status.storedVersions[0]: Invalid value: "v1beta1": must appear in spec.versions
      says: [a.example.test, drops v1beta1]
  quiet: ['status.storedVersions: [v1beta1, v1]']

claim-resize:
  fires:
    - log: >-
        Error: cannot patch "data" with kind PersistentVolumeClaim: PersistentVolumeClaim "data" is invalid:
        spec.resources.requests.storage: Forbidden: field can not be less than previous value
      says: [PersistentVolumeClaim data, cannot shrink, requests.storage]
      omits: [allowVolumeExpansion, recreate]
    - log: 'persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized'
      says: [PersistentVolumeClaim data, allowVolumeExpansion]
  quiet: ['replicas can not be less than 0']

unbound-claim-resize:
  fires:
    - log: |
        PersistentVolumeClaim "data" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests for bound claims
        -    "storage": "1Gi"
        +    "storage": "2Gi"
      says: [PersistentVolumeClaim data, no volume yet]
  quiet: ['+    "storage": "2Gi"']

address-taken:
  fires:
    - log: 'Service "dns" is invalid: spec.clusterIPs: Invalid value: ["192.0.2.10"]: failed to allocate IP 192.0.2.10: provided IP is already allocated'
      says: [Service dns, That is 192.0.2.10.]
    - log: 'The Service "web" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated'
      says: [Service web, That is 30080.]
  quiet: ['Bind for 0.0.0.0:80 failed: port is already allocated']

object-terminating:
  fires:
    - log: 'Error: resource still exists, name: widgets.example.test, kind: CustomResourceDefinition, status: Terminating'
      says: [CustomResourceDefinition widgets.example.test, metadata.finalizers]
  quiet: ['the resource still exists in the cache']

field-immutable:
  fires:
    - log: 'Error: UPGRADE FAILED: cannot patch "web" with kind Deployment: spec.selector: Invalid value: {}: field is immutable'
      says: [Deployment web, Do not simply delete, --recreate Deployment/web]
    - log: 'cannot patch "db" with kind StatefulSet: spec: Forbidden: updates to statefulset spec for fields other than'
    - log: 'Widget.example.test "a" is invalid: spec.size: Invalid value: "integer": size is immutable'
      says: [Widget a]
    - log: >-
        Error: UPGRADE FAILED: server-side apply failed for object apps/web /v1, Kind=Service: Service "web" is invalid:
        spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set
      says: [Service web]
  quiet: ['description: The name of the pool. This field is immutable.']

duplicate-list-key:
  fires:
    - log: |
        Error: UPGRADE FAILED: cannot patch "web" with kind Deployment: The order in patch list:
        [map[name:KEY value:hunter2] map[name:KEY value:b] map[name:TZ value:UTC]]
         doesn't match $setElementOrder list:
        [map[name:KEY] map[name:TZ] map[name:KEY]]
      says: [Deployment web, name=KEY]
      omits: [hunter2]
    - log: 'Error: UPGRADE FAILED: failed to create patch: The order in patch list: [map[name:KEY value:hunter2]'
      omits: [hunter2, The key is]
    - log: >-
        Error: UPGRADE FAILED: server-side apply failed for object apps/web apps/v1, Kind=Deployment: failed to create typed patch
        object (apps/web; apps/v1, Kind=Deployment): .spec.template.spec.containers[name="web"].env: duplicate entries for key [name="TZ"]
      says: [Deployment web, 'is name="TZ"']
  quiet: ['Patch: {"$setElementOrder/env":[{"name":"A"}]}']

namespace-terminating:
  fires:
    - log: >-
        Error: UPGRADE FAILED: failed to create resource: configmaps "a" is forbidden: unable to create new content in
        namespace web because it is being terminated
      says: [namespace web, doctor]
      omits: [webhook]
    - log: >-
        Error: create: failed to create: secrets "sh.helm.release.v1.blog.v1" is forbidden: unable to create new content in
        namespace web because it is being terminated
    - log: 'Error: INSTALLATION FAILED: object is being deleted: namespaces "web" already exists'
    - log: >-
        [ERROR] Failed to install system chart fleet: pods "helm-operation-a" is forbidden: unable to create new content in
        namespace cattle-system because it is being terminated
  quiet: ['sync "web/a" failed with pods "a-1" is forbidden: unable to create new content in namespace web because it is being terminated']

field-conflict:
  fires:
    - log: >-
        Error: UPGRADE FAILED: conflict occurred while applying object apps/web apps/v1, Kind=Deployment: Apply failed with 1
        conflict: conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas
      says: [Deployment web, .spec.replicas, kubectl has changed]
  quiet: ['Operation cannot be fulfilled on deployments.apps "web": the object has been modified']

record-too-large:
  fires:
    - log: 'UPGRADE FAILED: create: failed to create: Secret "sh.helm.release.v1.shop.v4" is invalid: data: Too long: must have at most 1048576 bytes'
      says: [shop]
    - log: 'Error: INSTALLATION FAILED: create: failed to create: Request entity too large: limit is 3145728'
  quiet: ['http: request body too large']

permission-denied:
  fires:
    - log: 'Error: UPGRADE FAILED: query: failed to query with labels: secrets is forbidden: User "ci" cannot list resource "secrets"'
      says: [may not list secrets]
  quiet: ['failed to list *v1.Pod: pods is forbidden: User "system:kube-scheduler" cannot list resource "pods"']

record-unwritable:
  fires:
    - log: 'Error: UPGRADE FAILED: create: failed to create: admission webhook "guard.example.test" denied the request: no Secrets'
      says: [no Secrets]
    - log: 'Error: UPGRADE FAILED: create: failed to create: secrets "sh.helm.release.v1.a.v2" is forbidden: exceeded quota: small'
  quiet: ['create: failed to create: disk full']

write-rejected:
  fires:
    - log: 'Error: UPGRADE FAILED: failed to create resource: Service "web" is invalid: spec.ports[0].port: Invalid value: 70000'
      says: [Service web, '70000']
    - log: 'Error: UPGRADE FAILED: failed to create resource: services "web" is forbidden: exceeded quota: small'
    - log: 'Error: UPGRADE FAILED: failed to create resource: namespaces "shop" not found'
    - log: 'Error: UPGRADE FAILED: failed to create resource: configmaps "a" already exists'
    - log: 'Error: UPGRADE FAILED: pre-upgrade hooks failed: warning: Hook pre-upgrade a/b.yaml failed: Job.batch "a" is invalid: spec: Required value'
    - log: 'failed to create typed patch object (apps/web; apps/v1, Kind=Deployment): .spec.replica: field not declared in schema'
  quiet: ['Error from server (NotFound): namespaces "shop" not found']

other-write-rejected:
  fires:
    - log: 'Error from server: admission webhook "check.example.test" denied the request: no'
    - {log: 'The Service "web" is invalid: spec.ports: Required value', says: [Service web]}
  quiet: ['the token is invalid: try again']

hook-left-over:
  fires:
    - log: |
        $ helm upgrade blog ./blog -n web
        Error: UPGRADE FAILED: pre-upgrade hooks failed: warning: Hook pre-upgrade blog/templates/a.yaml failed: 1 error occurred:
        	* configmaps "seed" already exists
      says: [configmaps seed, pre-upgrade, repair web/blog]
      omits: [uninstall]
    - log: >-
        Error: INSTALLATION FAILED: failed post-install: warning: Hook post-install blog/templates/a.yaml failed: object is being
        deleted: jobs.batch "seed" already exists
      says: [helm-reconcile doctor]
      omits: [helm-reconcile repair]
    - log: >-
        Error: UPGRADE FAILED: post-upgrade hooks failed: warning: Hook post-upgrade blog/templates/a.yaml failed: server-side apply
        failed for object web/seed batch/v1, Kind=Job: Job.batch "seed" is invalid: spec.template: Invalid value: {}: field is immutable
      says: [Job seed]
    - log: |
        $ helm uninstall blog -n web
        Error: warning: Hook pre-delete blog/templates/a.yaml failed: jobs.batch "tidy" already exists
      says: [repair web/blog --strategy uninstall]
      omits: [run Helm again]
  quiet: ['Error from server (AlreadyExists): jobs.batch "seed" already exists']

hook-failed:
  fires:
    - {log: 'Error: UPGRADE FAILED: pre-upgrade hooks failed: job failed: BackoffLimitExceeded', says: [pre-upgrade]}
    - log: |
        level=WARN msg="upgrade failed" name=shop error="post-upgrade hooks failed: resource Job/apps/migrate not ready."
        Error: UPGRADE FAILED: post-upgrade hooks failed: resource Job/apps/migrate not ready. status: InProgress
      says: [shop]
    - log: 'Error: INSTALLATION FAILED: failed post-install: timed out waiting for the condition'
    - log: 'pre-upgrade hooks failed Rollback was a success! Happy Helming! STATUS: deployed'
    - log: 'helm upgrade shop ./shop pre-upgrade hooks failed Release "other" has been upgraded. Happy Helming!'
      says: [shop]
  quiet:
    - '[debug] running pre-upgrade hooks for shop'
    - |
      2  Mon Jan  7 09:00:00 2030  failed    shop-2.0.0  2  Upgrade "shop" failed: pre-upgrade hooks failed
      3  Mon Jan  7 09:10:00 2030  deployed  shop-2.0.0  2  Upgrade complete

delete-hook-failed:
  fires:
    - log: "$ helm uninstall blog -n web\nError: resource not ready, name: tidy, kind: Job, status: InProgress"
      says: [It is tidy., repair web/blog --strategy uninstall]
    - log: 'warning: Hook pre-delete blog/templates/a.yaml failed: timed out waiting for the condition'
    - log: "$ helm uninstall blog\nError: context deadline exceeded"
    - log: "$ helm uninstall blog\nError: uninstallation completed with 1 error(s): job tidy failed: BackoffLimitExceeded"
      says: [has deleted the release]
      omits: [--strategy]
  quiet: ["$ helm uninstall blog\nError: timed out waiting for the condition\n$ helm uninstall blog --no-hooks\nrelease \"blog\" uninstalled"]

unnamed-hook-failed:
  fires:
    - {log: "$ helm rollback blog 1\nError: job migrate failed: BackoffLimitExceeded", says: [It is migrate.], omits: [uninstall]}
    - log: 'Error: resource not ready, name: tidy, kind: Job, status: InProgress'
  quiet: ['Warning BackoffLimitExceeded job/report Job has reached the specified backoff limit']

uninstall-wait:
  fires: [{log: "Error: uninstallation completed with 1 error(s): context deadline exceeded", says: [finalizer]}]
  quiet: ["beginning wait for 3 resources to be deleted with timeout of 5m0s\nrelease \"blog\" uninstalled"]

rollback-failed:
  fires:
    - log: 'Error: UPGRADE FAILED: an error occurred while rolling back the release. original upgrade error: EOF: release blog failed: EOF'
      says: [repair blog --strategy rollback]
      omits: [doctor]
    - {log: 'an error occurred while rolling back the release', says: [doctor], omits: [repair]}
  quiet: ["an error occurred while rolling back the release\nRollback was a success! Happy Helming!"]

nothing-to-roll-back-to:
  fires: [{log: 'unable to find a previously successful release when attempting to rollback', omits: [repair]}]
  quiet: ['found a previously successful release']

pending-revision:
  fires:
    - log: |
        node1:~ # helm history shop -n apps
        REVISION  UPDATED                   STATUS           CHART      APP VERSION  DESCRIPTION
        6         Mon Jan  7 08:00:00 2030  failed           web-1.0.0  1            Upgrade "shop" failed: context deadline exceeded
        7         Mon Jan  7 09:00:00 2030  pending-upgrade  web-1.1.0  1            Preparing upgrade
      says: [helm-reconcile repair apps/shop, revision is 7]
    - log: '[{"revision":7,"updated":"2030-01-07T09:00:00Z","status":"pending-rollback","chart":"fleet-1.0.0+up2.0.0","app_version":"2.0.0"}]'
      says: [cattle-fleet-system/fleet, pending-rollback, revision is 7]
    - log: "- app_version: \"1\"\n  chart: web-1.1.0\n  description: Preparing upgrade\n  revision: 7\n  status: pending-upgrade\n  updated: x"
      says: [chart web, revision is 7, helm-reconcile repair]
      omits: [repair web]
    - log: |
        shop  apps   7  2030-01-07 09:00:00.5 +0000 UTC  pending-install  web-1.1.0  1
        shop  other  9  2030-01-07 09:00:00.5 +0800 CST  deployed         web-1.1.0  1
      says: [apps/shop, revision is 7]
    - log: '[{"name":"shop","namespace":"apps","revision":"7","updated":"2030-01-07 09:00:00 +0000 UTC","status":"pending-upgrade","chart":"web-1.1.0"}]'
      says: [apps/shop, revision is 7]
    - log: "- app_version: \"1\"\n  chart: web-1.1.0\n  name: shop\n  namespace: apps\n  revision: \"7\"\n  status: pending-upgrade\n  updated: x"
      says: [apps/shop, revision is 7]
    - log: '[{"chart":"web-1.1.0","description":"Preparing upgrade","revision":7,"status":"pending-upgrade","updated":"x"}]'
      says: [chart web, revision is 7]
    - log: "NAME: shop\nLAST DEPLOYED: Mon Jan  7 09:00:00 2030\nNAMESPACE: apps\nSTATUS: pending-upgrade\nREVISION: 7"
      says: [apps/shop, revision is 7]
    - log: "wait helm release apps shop web-2.0.0 2.0.0 deployed\nweb-1.0.0:1.0.0 in pending-upgrade state for 12 minutes"
      says: [apps/shop]
    - log: |
        $ helm history shop
        7  Mon Jan  7 09:00:00 2030  pending-upgrade  web-1.1.0  1  Preparing upgrade
        $ helm history blog
        9  Mon Jan  7 09:00:00 2030  deployed         web-1.1.0  1  Upgrade complete
        $ helm rollback blog 8
        Rollback was a success! Happy Helming!
      says: [shop]
  quiet:
    - "7 Mon Jan 7 09:00:00 2030 pending-upgrade shop-1.0.0 1 Preparing upgrade\n8 Mon Jan 7 09:10:00 2030 deployed shop-1.0.0 1 Rollback to 6"
    - '[{"revision":7,"status":"pending-upgrade","chart":"a-1.0.0"},{"revision":8,"status":"deployed","chart":"a-1.0.0"}]'
    - "- chart: a-1.0.0\n  description: x\n  revision: 7\n  status: failed\n  updated: x\n- chart: a-1.0.0\n  description: x\n  revision: 8\n  status: deployed\n  updated: x"
    - "shop apps 7 2030-01-07 09:00:00 +0000 UTC pending-upgrade web-1.1.0\nshop apps 8 2030-01-07 09:10:00 +0000 UTC deployed web-1.1.0"
    - "shop apps 7 2030-01-07 09:00:00 +0000 UTC pending-upgrade web-1.1.0\n$ helm rollback shop -n apps\nRollback was a success!"
    - "web-1.0.0:1.0.0 in pending-upgrade state for 12 minutes\nrollback succeeded, resume wait..."

helm-pending:
  fires:
    - log: 'fleet-local mcc-harvester-crd 0/1 ErrApplied(1) [Cluster fleet-local/local: another operation (install/upgrade/rollback) is in progress]'
      says: [repair harvester-crd]
    - log: "error syncing 'cluster-a/shop': handler bundle-deploy: another operation (install/upgrade/rollback) is in progress, requeuing"
      says: [Bundle shop]
    - log: 'NAME: shop STATUS: pending-upgrade'
    - log: '09:00:00 2030  pending-upgrade  web-1.1.0  1  Preparing upgrade'
    - log: "I ran helm upgrade and got:\nError: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress\nall bundles are ready"
      omits: [repair and]
  quiet:
    - "7;pending-upgrade;web-1.1.0\n8;deployed;web-1.1.0"
    - 'another operation (install/upgrade/rollback) is in progress Rollback was a success! Happy Helming!'
    - 'ErrApplied(1) [Cluster a/b: another operation (install/upgrade/rollback) is in progress] all bundles are ready'
    - |
      {"msg":"Reconciler error","BundleDeployment":{"name":"shop"},"error":"failed deploying bundle: another operation (install/upgrade/rollback) is in progress"}
      {"msg":"Deployed bundle","controller":"bundledeployment","BundleDeployment":{"name":"shop"}}

helm-no-deployed:
  fires:
    - {log: 'Error: UPGRADE FAILED: "shop" has no deployed releases', says: [repair shop, --install]}
  quiet: ['Release "shop" does not exist. Installing it now.']

name-in-use:
  fires:
    - {log: 'Error: INSTALLATION FAILED: cannot re-use a name that is still in use', says: [--install, --strategy forget]}
    - log: "$ helm install blog ./blog -n web\nError: INSTALLATION FAILED: release name check failed: cannot reuse a name that is still in use"
      says: [repair web/blog --strategy forget]
  quiet: ['The container name "/web" is already in use']

helm-corrupt:
  fires:
    - {log: 'Error: INSTALLATION FAILED: release: already exists', says: [Two Helms]}
    - log: 'Error: get: failed to decode data "sh.helm.release.v1.blog.v3": gzip: invalid header'
      says: [blog, cannot read]
      omits: [Two Helms]
  quiet: ['the release already exists, so it is upgraded']

uninstall-failed:
  fires:
    - {log: "$ helm uninstall -n web blog\nError: failed to delete release: blog", says: [repair web/blog --strategy uninstall]}
  quiet: ["Error: failed to delete release: blog\nrelease \"blog\" uninstalled"]

uninstall-unfinished:
  fires: [{log: "$ helm install blog ./blog\nError: an error occurred while uninstalling the release", says: [repair blog --strategy uninstall]}]
  quiet: ["$ helm install blog ./blog\nan error occurred while uninstalling the release\nrelease \"blog\" uninstalled"]

helm-uninstalling:
  fires:
    - {log: 'shop apps 7 2030-01-07 09:00:00 +0000 UTC uninstalling web-1.1.0', says: [apps/shop]}
  quiet: ['shop apps 7 2030-01-07 09:00:00 +0000 UTC uninstalled web-1.1.0']

helm-failed:
  fires:
    - {log: 'shop apps 7 2030-01-07 09:00:00 +0000 UTC failed web-1.1.0', says: [apps/shop, ', 7,']}
  quiet: ['shop apps 7 2030-01-07 09:00:00 +0000 UTC deployed web-1.1.0']

awaited-over-prerelease:
  fires:
    - log: |
        wait helm release cattle-fleet-system fleet fleet-106.0.0+up0.12.0 0.12.0 deployed
        2  Mon Jan  7 09:00:00 2030  deployed  fleet-106.0.0+up0.12.0-rc.3  0.12.0-rc.3  Upgrade complete
      says: [cattle-fleet-system/fleet, waits for 106.0.0+up0.12.0]
  quiet: ['2  Mon Jan  7 09:00:00 2030  deployed  fleet-106.0.0+up0.12.0  0.12.0  Upgrade complete']

hidden-prerelease:
  fires:
    - log: 'fleet  cattle-fleet-system  2  2030-01-07 09:00:00 +0000 UTC  deployed  fleet-106.0.0+up0.12.0-rc.3  0.12.0-rc.3'
  quiet:
    - '2  Mon Jan  7 09:00:00 2030  deployed  shop-1.0.0+up0.12.0-rc.3'
    - "2 Mon Jan 7 09:00:00 2030 superseded fleet-1.0.0+up0.1.0-rc.3\n3 Mon Jan 7 09:10:00 2030 deployed fleet-1.0.0+up0.1.0"

owner-uninstalled:
  fires:
    - log: |
        + echo 'Uninstalling failed helm_v3 chart'
        + helm_v3 uninstall blog --namespace web --wait
        release "blog" uninstalled
        + echo Deleted
        + helm_v3 install blog /tmp/blog.tgz
      says: [web/blog, failurePolicy]
  quiet: ["+ helm uninstall blog --namespace web\nrelease \"blog\" uninstalled\n+ helm install blog ./blog"]

job-meets-uninstall:
  fires:
    - log: "+ LINE=1.0.0,uninstalling\n+ helm_v3 install blog /tmp/blog.tgz\nError: cannot re-use a name that is still in use"
      says: [repair blog --strategy uninstall]
      omits: [forget]
  quiet: ["+ LINE=1.0.0,uninstalling\nPrevious helm job was interrupted"]

job-meets-pending:
  fires:
    - log: "+ LINE=1.0.0,pending-upgrade\n+ helm_v3 install blog /tmp/blog.tgz\nError: cannot re-use a name that is still in use"
      says: [repair blog]
      omits: [forget]
  quiet: ["+ LINE=1.0.0,pending-upgrade\nRetrying upgrade of blog"]

job-meets-superseded:
  fires:
    - log: "+ LINE=1.0.0,superseded\n+ helm_v3 install blog /tmp/blog.tgz\nError: cannot re-use a name that is still in use"
      says: [repair blog]
      omits: [forget]
  quiet: ["+ LINE=1.0.0,superseded\nRetrying upgrade of blog"]

job-waits:
  fires:
    - log: "+ helm status --namespace web blog --output json\nRelease status is 'failed' and failure policy is 'abort'; waiting for operator intervention"
      says: [repair web/blog]
  quiet: ['failurePolicy: abort']

job-refuses:
  fires: [{log: "Unknown failure policy 'keep'", says: [failurePolicy]}]
  quiet: ['helmVersion: v3']

addon-failed:
  fires:
    - log: "- message: addon deployment job helm-install-blog failed\n  reason: Error\n  status: \"True\"\n  type: OperationFailed"
      says: [Job helm-install-blog]
  quiet: ["- status: \"False\"\n  type: OperationFailed\n- status: \"True\"\n  type: Completed"]

owner-gave-up:
  fires:
    - log: |
        $ kubectl -n web get hr blog -o yaml
          - message: 'Failed to perform remediation: missing target release for rollback: cannot remediate failed release'
            reason: MissingRollbackTarget
      says: [HelmRelease blog, no good revision, flux -n web reconcile helmrelease blog --reset]
    - log: "Message: Failed to upgrade after 4 attempt(s)\nReason: RetriesExceeded"
      omits: [roll back]
    - log: 'web  blog  3d  False  install retries exhausted'
    - log: '{"msg":"Reconciler error","error":"terminal error: exceeded maximum retries: cannot remediate failed release"}'
  quiet: ['download: exceeded maximum retries']

bundle-error:
  fires:
    - log: "fleet-local  shop  0/1  ErrApplied(1) [Cluster fleet-local/local: content not found]\nfleet-default  shop  1/1"
      says: [fleet-local/shop, content not found]
  quiet: ["fleet-local  shop  0/1  ErrApplied(1) [Cluster fleet-local/local: content not found]\nfleet-local  shop  1/1"]

bundle-modified:
  fires:
    - log: 'fleet-local  mcc-harvester  0/1  Modified(1) [Cluster fleet-local/local]; secret.v1 kube-system/tls modified {"data":{"a":"hunter2"}}'
      says: [fleet-local/mcc-harvester, secret.v1 kube-system/tls]
      omits: [hunter2]
  quiet: ["mcc-harvester  0/1  Modified(1) [Cluster fleet-local/local]; cdi.cdi.kubevirt.io cdi missing\nall bundles are ready"]

bundle-not-ready:
  fires:
    - {log: 'fleet-local  mcc-harvester  0/1  WaitApplied(1) [Cluster fleet-local/local]', says: [WaitApplied]}
  quiet: ["NAME BUNDLEDEPLOYMENTS-READY STATUS\nshop  0/1  NotReady(1) [Cluster fleet-local/local]\nshop  1/1"]

fleet-agent-not-registered:
  fires:
    - log: 'level=error msg="Failed to register agent: registration failed: x509: cannot validate certificate for 192.0.2.1"'
      times: 3
      says: [x509]
  quiet: ["Failed to register agent: connection refused\nsuccessfully registered with upstream cluster"]

rancher-index-stale:
  fires:
    - log: "[ERROR] Failed to install system chart fleet (release name: fleet): specified version 106.0.0+up0.12.0 doesn't exist in the index"
      says: [fleet, lacks 106.0.0+up0.12.0]
    - log: '[ERROR] Failed to install system chart fleet-crd: no chart version found for fleet-crd-106.0.0+up0.12.0'
      says: [lacks 106.0.0+up0.12.0]
    - log: '[ERROR] Failed to find system chart fleet will try again in 5 seconds: no chart name found'
      says: [fleet, lacks this chart]
  quiet: ['[ERROR] Failed to find system chart fleet will try again in 5 seconds: configmaps "" not found']

rancher-operation-failed:
  fires:
    - log: '[ERROR] Failed to install system chart fleet: failed to install , pod cattle-system/helm-operation-abcde exited 123'
      says: [fleet, kubectl -n cattle-system logs helm-operation-abcde -c helm]
  quiet: ['[INFO] Waiting for pod cattle-system/helm-operation-abcde']

operation-slow:
  fires:
    - log: '[ERROR] Failed to install system chart fleet: pod cattle-system/helm-operation-abcde failed, watch closed'
  quiet: ['pod apps/web failed, watch closed']

managed-chart-not-ready:
  fires:
    - log: 'admission webhook "validator.harvesterhci.io" denied the request: managed chart harvester-crd is not ready, please wait for it to be ready or fix it'
      says: [fleet-local/harvester-crd]
  quiet: ['wait managedchart harvester to be ready']

node-not-ready:
  fires:
    - log: 'admission webhook "validator.harvesterhci.io" denied the request: node n2 is not ready, please wait for it to be ready'
      says: [describe node n2]
  quiet: ['node n2 is ready']

upgrade-refused:
  fires:
    - log: 'admission webhook "validator.harvesterhci.io" denied the request: there are degraded volumes, please check all volumes are healthy'
      says: [check all volumes]
    - log: 'admission webhook "validator.harvesterhci.io" denied the request: Node "n1" will reach 91.00% storage space after loading new images.'
  quiet: ['Before you start, see whether there are degraded volumes.']

upgrade-failed:
  fires:
    - log: 'elemental upgrade failed with return code: 33'
    - log: '[ERROR] Fail to get rancher-webhook chart version from upgrade repo.'
  quiet: ['elemental upgrade finished']

drain-blocked:
  fires:
    - log: 'error when evicting pods/"db-0" -n "apps" (will retry after 5s): Cannot evict pod as it would violate the pod''s disruption budget.'
      times: 3
      says: [apps/db-0, kubectl -n apps get poddisruptionbudgets]
  quiet:
    - "error when evicting pods/\"db-0\" -n \"apps\": Cannot evict pod as it would violate the pod's disruption budget.\npod/db-0 evicted"

upgrade-path:
  fires:
    - log: 'Error: current version does not meet minimum upgrade requirement'
  quiet: ['Checking that the current version meets the minimum upgrade requirement']

rancher-skip-prerelease:
  fires:
    - log: |
        wait helm release cattle-fleet-system fleet fleet-106.0.0+up0.12.0 0.12.0 deployed
        [DEBUG] Skipping installing/upgrading desired version 106.0.0+up0.12.0 for release fleet, since current version 106.0.0+up0.12.0-rc.3 is greater or equal to minimal required version 106.0.0+up0.12.0
      says: [thinks that 106.0.0+up0.12.0-rc.3 and 106.0.0+up0.12.0 are the same]
    - log: 'Skipping installing/upgrading desired version 1.0.0+up2.0.0 for release a, current version 1.0.0+up2.0.0-rc1 is greater or equal'
  quiet:
    - 'Skipping installing/upgrading desired version 1.0.0+up2.0.0 for release a, since current version 1.0.1+up2.0.1-rc1 is greater or equal'
    - |
      Skipping installing/upgrading desired version 1.0.0+up2.0.0 for release a, since current version 1.0.0+up2.0.0-rc1 is greater or equal
      Skipping installing/upgrading desired version 1.0.0+up2.0.0 for release a, since current version 1.0.0+up2.0.0 is greater or equal

target-mismatch:
  fires:
    - log: 'Skipping installing/upgrading desired version 1.0.0+up2.0.0-rc1 for release a, since current version 1.0.0+up2.0.0 is greater or equal'
  quiet:
    - 'Skipping installing/upgrading desired version 1.0.0+up2.0.0 for release a, since current version 1.0.0+up2.0.0 is greater or equal'

harvester-wait-helm-release:
  fires:
    - log: |
        Wait for Rancher dependencies helm releases...
        wait helm release cattle-fleet-system fleet fleet-106.0.0+up0.12.0 0.12.0 deployed
        + echo 'wait helm release cattle-system rancher-webhook rancher-webhook-106.0.0+up0.7.0 0.7.0 deployed'
        wait helm release cattle-system rancher-webhook rancher-webhook-106.0.0+up0.7.0 0.7.0 deployed
        + sleep 5
      says: [cattle-system/rancher-webhook, helm-reconcile status, --debug=true]
      omits: [fleet]
    - log: 'Wait for Rancher dependencies helm releases...'
  quiet:
    - "wait helm release cattle-fleet-system fleet fleet-1.0.0 1.0.0 deployed\nWait for Rancher deployment rollout..."
    - "wait helm release a b b-1.0.0 1.0.0 deployed\ncompleted helm release a b b-1.0.0 1.0.0 deployed"

harvester-wait-rollout:
  fires:
    - {log: 'wait rollout -n cattle-system deployment rancher', says: [cattle-system/rancher]}
  quiet: ["wait rollout -n cattle-system deployment rancher\ndeployment \"rancher\" successfully rolled out"]

rollout-of-absent-workload:
  fires:
    - log: "Wait for Rancher dependencies rollout...\nError from server (NotFound): statefulsets.apps \"fleet-agent\" not found"
      says: [fleet-agent, deployment/fleet-controller]
    - log: "wait rollout -n cattle-system deployment rancher-webhook\nError from server (NotFound): deployments.apps \"rancher-webhook\" not found"
      says: [cattle-system/rancher-webhook, does not exist]
      omits: [fleet-controller]
  quiet:
    - 'Error from server (NotFound): deployments.apps "web" not found'
    - |
      Wait for Rancher dependencies rollout...
      Error from server (NotFound): deployments.apps "fleet-agent" not found
      deployment "fleet-agent" successfully rolled out

harvester-wait-managed-chart:
  fires:
    - log: |
        Waiting for ManagedChart fleet-local/harvester from generation 4
        Current version: 1.5.0, Current state: Modified, Current generation: 6
        Current version: 1.5.0, Current ready clusters: 0/1, Current state: Modified, Current generation: 6
        Current version: 1.5.0, Current state: Modified, Current generation: 6
      says: [fleet-local/harvester, Modified, patch managedchart harvester]
    - log: 'Current state: ErrApplied, Current state: ErrApplied, Current state: ErrApplied, Current state: Modified, Current state: Modified, Current state: Modified,'
      omits: [ErrApplied]
  quiet:
    - 'Current state: Modified, Current state: Modified, Current state: Modified, Waiting for KubeVirt to upgrade'

managed-chart-not-applied:
  fires:
    - {log: 'Current version: 1.5.0, Current state: WaitApplied, Current generation: 6', times: 24}
    - log: 'Current version: 1.5.0, Current state: null, Current generation: 3'
      times: 24
      says: [nothing to do]
  quiet: ['Current state: WaitApplied, Current state: WaitApplied, Upgrading Harvester managedchart']

harvester-wait-capi:
  fires:
    - log: 'Waiting for CAPI cluster fleet-local/local to be provisioned (current phase: Provisioning, current generation: 9)...'
      times: 3
      says: [Machine]
      omits: [paused]
    - {log: 'Waiting for CAPI cluster fleet-local/local to be provisioned (phase=Provisioned, observed=8)', times: 3, says: [paused]}
  quiet: ['Waiting for CAPI cluster fleet-local/local to be provisioned (current phase: Provisioning)... CAPI cluster fleet-local/local is provisioned']

harvester-wait-longhorn:
  fires:
    - {log: 'instance-manager (aio)(v1) (image=example.test/im:v1) count is not 1 on node third, will retry...', times: 3, says: [node third]}
  quiet:
    - |
      instance-manager (aio) (image=im) count is not 1 on node a, will retry...
      instance-manager (aio) (image=im) count is not 1 on node a, will retry...
      instance-manager (aio) (image=im) count is not 1 on node a, will retry...
      Checking instance-manager (aio) (image=im) on node a OK.

harvester-wait-plan:
  fires:
    - {log: 'Waiting for plan hvst-1-skip-restart-rancher-system-agent to complete...', times: 3}
  quiet: ['Waiting for plan a to complete... Waiting for plan a to complete... Waiting for plan a to complete... Plan a completes.']

harvester-wait-kubevirt:
  fires:
    - {log: 'KubeVirt current version: 1.3.1-150600.5.9.1, target version: 1.4.0-150600.5.15.1', times: 3}
  quiet: ['KubeVirt current version: 1.3.1, target version: 1.4.0 Waiting for LH settling down']

harvester-wait-vms:
  fires:
    - {log: 'Waiting for VM live-migration or shutdown...(count: 2)', times: 24}
  quiet: ["Waiting for VM live-migration or shutdown...(count: 2)\nall VMs on node n1 have been live-migrated or shutdown"]

harvester-wait:
  fires:
    - {log: 'Waiting for longhorn-manager to be upgraded (2/3)...', times: 24}
    - {log: 'Wait for Rancher to be upgraded to v2.11.0...', times: 24}
    - {log: 'fleet-agent is old, 1729774674 < 1729774999, continue', times: 24}
    - {log: 'cluster.fleet -n fleet-local local condition Imported is not updated, 1 < 2, status is True, continue', times: 24}
    - {log: 'Upgrade repo deployment is not ready yet, waiting...', times: 24}
    - {log: 'Wait for upgrade repo ready...', times: 24}
  quiet:
    - 'Waiting for clusterrepo rancher-charts catalog index update... Clusterrepo rancher-charts catalog index updated.'
    - 'fleet-agent pod is not found, continue fleet-agent is new, 2 >= 1'
    - 'local condition Imported is not found, continue cluster.fleet local is Imported'
    - 'Upgrade repo resource not found yet, waiting... Detected upgrade repo type: deployment'
    - 'Wait for upgrade repo ready... harvester: v1.5.0'

workload-not-ready:
  fires:
    - log: |
        [debug] Deployment is not ready: shop/web. 0 out of 1 expected pods are ready
        Error: UPGRADE FAILED: timed out waiting for the condition
      says: [shop/web]
    - log: 'Error: UPGRADE FAILED: resource Deployment/shop/web not ready. status: InProgress context deadline exceeded'
    - log: 'resource not ready, name: web, kind: Deployment, status: InProgress'
    - log: 'level=DEBUG msg="Deployment does not have enough pods ready" namespace=shop name=web readyPods=0'
    - log: "beginning wait for 8 resources with timeout of 5m0s\nDeployment is not ready: shop/web. 0 out of 1 expected pods are ready"
      says: [Deployment shop/web]
  quiet: ['Deployment is not ready: shop/web. Release "shop" has been upgraded. Happy Helming! context deadline exceeded']

helm-timeout:
  fires:
    - log: 'Error: UPGRADE FAILED: context deadline exceeded'
    - log: 'Error: release shop failed: context deadline exceeded'
    - log: "Watching for changes to Job seed with timeout of 5m0s\nbeginning wait for 8 resources\nError: timed out waiting for the condition"
    - log: 'Error: UPGRADE FAILED: release shop failed, and has been rolled back due to atomic being set: timed out waiting for the condition'
  quiet: ['Error: context deadline exceeded', 'error: timed out waiting for the condition on pods/web-1']

command-timeout:
  fires: [{log: "$ helm upgrade --install blog ./blog --wait\nError: context deadline exceeded", says: [blog]}]
  quiet: ["$ kubectl get pods\nError: context deadline exceeded"]

known-helm-error:
  fires:
    - {log: 'Error: Kubernetes cluster unreachable: Get "http://localhost:8080/version": connection refused', says: [rke2.yaml]}
    - log: "$ helm rollback shop 1\nError: no ConfigMap with the name \"a\" found"
      says: [repair shop]
      omits: [rke2.yaml]
    - log: "$ helm history shop\nError: release: not found"
  quiet: ['cluster is reachable']

helm-error:
  fires:
    - log: "Error: UPGRADE FAILED: the moon is in the wrong phase, token=hunter2\nthe next line"
      says: [the moon is in the wrong phase, helm-reconcile doctor]
      omits: [hunter2, next line]
    - log: 'Helm upgrade failed for release apps/shop with chart shop@1.0.0: the moon is full'
      says: [apps/shop]
    - log: 'Helm rollback to previous release apps/shop.v3 with chart shop@1.0.0 failed: the moon is full'
      says: [apps/shop]
      omits: ["apps/shop.v3\n"]
  quiet: ['Error: the moon is in the wrong phase']

helm-command-error:
  fires:
    - {log: "$ helm rollback shop 3 -n apps\nError: the moon is in the wrong phase", says: [apps/shop, wrong phase]}
  quiet: ["$ helm history shop\n$ kubectl get widgets\nError: the moon is in the wrong phase"]
