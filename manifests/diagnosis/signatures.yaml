# The causes that `explain` knows, the deepest first. They are compiled into the program. A new cause
# is one entry here, and one in tests/reconcile/explain/log_samples.yaml.
#
# Patterns are RE2, over text that has become one line with single spaces, straight quotes, plain
# dashes and no `|`. %{FIELD} stands for one of the fields below, and %{FIELD:fact} also keeps what
# it matched as a fact. The matched words are all that is quoted, so let no pattern run on into text
# that it does not know.
#
#   id         The finding's. `name` tells apart two entries with one id.
#   severity   `warning`, or else it is a blocker.
#   match      Each match is a sighting.
#   clues      Their latest facts are added to a sighting's, until a `forget_at` pattern.
#   derive     More facts, worked out by the function of that name in explain/derive.cpp.
#   when       Facts that a sighting must have, with that value or `any`. `unless` is the reverse.
#   repeats    How often the same sighting must be made.
#   latest     If true, a new sighting withdraws the others: one wait can be in only one state.
#   ended_by   Withdraws the earlier sightings that have all its facts: the trouble has passed.
#   hidden_by  Entries that say more. They hide a sighting whose facts do not contradict theirs.
#   subject, message, fix
#              Passages with {fact} or {fact:default}. One that lacks a fact is left out, and of
#              the subjects the first is used. A line that starts with `$ ` is a command.

fields:
  NAME: '[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?'
  HOST: '\w(?:[\w.-]*\w)?'
  WORD: '[A-Za-z]+'
  # Any one character, since Latin-1 turns an accented letter into U+FFFD. Patterns count bytes.
  ACCENT: '[!-~]|[\x80-\xff]{2,3}'
  VERSION: 'v?\d+(?:\.\d+)+(?:[-+][\w.+-]*\w)?'
  IMAGE: '\w[^ "]*'
  PATH: '/[^ "'']*'
  NFS_WITH_PATH: '[\w.:\[\]-]+/[^ "'',]*'
  API: 'v\d\w*\.[a-z][a-z0-9.-]*'
  API_FAULT:
    - '(?P<no_pod>MissingEndpoints)'
    - '(?P<no_answer>FailedDiscoveryCheck)'
    - '(?P<no_service>ServiceNotFound|EndpointsNotFound|ServicePortError)'
  API_ROW: '%{API:api} %{NAME:namespace}/%{NAME:service}'
  # kubectl's rows and descriptions of pods.
  POD_ROW: '(?:pod/)?%{NAME:pod} \d+/\d+ (?:Init:)?'
  READY_ROW: '(?:pod/)?%{NAME:pod} (?:(?:1/1|2/2|3/3|4/4|5/5|6/6|7/7|8/8|9/9) Running|\d+/\d+ Completed)'
  REASON: '[Rr]eason"?: ?"?'
  PULL_FAULT: 'ImagePullBackOff|ErrImagePull|ErrImageNeverPull|InvalidImageName'
  STARTED: '(?:Started|Created) container|Container (?:started|created)'
  # The kubelet's own log says more of a volume than its event does.
  VOLUME: 'for volume "%{NAME:volume}"(?: \(UniqueName: "\S+ pod "%{NAME:pod}" \(UID: "\S+)?'
  SCHEDULER_REASON:
    - '(?:Insufficient|Too many) [\w./-]*\w'
    - 'node\(s\) (?:were unschedulable|had (?:untolerated )?taint \{[\w./-]+|had volume node affinity conflict)'
    - 'node\(s\) didn''t (?:match|satisfy|have free|find available)(?: (?:[Pp]od''?s?|node|existing|ports|rules|persistent|volumes|topology|spread|[a-z-]*affinity\S*|selector))*'
  HELM_RELEASE: '(?:helm upgrade (?:--install |-i )?|preparing upgrade for |Release ")%{NAME:release}'
  HELM_DONE: Happy Helming
  HELM_SUCCEEDED: 'has been upgraded\. Happy|all bundles are ready'
  ANSIBLE_MOVED_ON: 'TASK \[|PLAY RECAP'
  WEBHOOK_CALL: 'failed calling (?:admission )?webhook "%{NAME:webhook}": (?:failed to call webhook: )?'
  WEBHOOK_URL: 'Post "?https://(?:%{NAME:service}\.%{NAME:namespace}\.svc)?\S+ '
  # What Harvester's upgrade script prints when it starts a step.
  HARVESTER_MOVED_ON:
    - '(?:wait|completed) helm release '
    - 'wait (?:rollout -n|until cluster\.fleet|managedchart) '
    - 'Wait for (?:Rancher|cluster settling) '
    - 'Waiting for (?:ManagedChart|KubeVirt to|LH settling|longhorn-manager|harvester-cluster-repo) '
    - 'Upgrading (?:Rancher|Harvester|Managedchart) '
    - '(?:Creating|Deleting) plan '
    - 'Applying extra manifests|Sync containerd-registry|upgrade addon '

signatures:
  # Nodes and installers.

  - id: sudo-requiretty
    match: # sudo's own message, in each language that it is translated into.
      - you must have a tty to run sudo
      - has tener una tty pa executar sudo # ast
      - heu de tenir una terminal per executar sudo # ca
      - pro spuštění sudo musíte mít TTY # cs
      - du skal bruge en tty for at k%{ACCENT}re sudo # da
      - Sie m%{ACCENT}ssen ein TTY haben, um sudo zu verwenden # de
      - πρέπει να έχετε ένα tty για να εκτελέσετε sudo # el
      - vi devas havi tty-on por plenumigi sudo-on # eo
      - tty bat behar duzu sudo abiarazteko # eu
      - sudo-komennon suorittamiseksi on oltava tty # fi
      - vous devez avoir un terminal tty pour ex%{ACCENT}cuter sudo # fr
      - si scugne v%{ACCENT} un tty par esegu%{ACCENT} sudo # fur
      - da pokrenete sudo morate imati TTY # hr
      - necessario disporre di un tty per eseguire sudo # it
      - sudo を実行するには tty が必要です # ja
      - sudo를 실행하려면 tty를 확보해야합니다 # ko
      - du m%{ACCENT} ha en tty for %{ACCENT} kunne kj%{ACCENT}re sudo # nb
      - u moet een terminal hebben om sudo te gebruiken # nl
      - do uruchomienia sudo konieczny jest tty # pl
      - tem de ter um tty para executar sudo # pt
      - voc%{ACCENT} deve ter um tty para executar sudo # pt_BR
      - trebuie să aveți un tty pentru a rula «sudo» # ro
      - za izvajanje sudo morate imeti tty # sl
      - морате имати конзолу да покренете судо # sr
      - du m%{ACCENT}ste ha en tty f%{ACCENT}r att k%{ACCENT}ra sudo # sv
      - для виконання sudo вашому користувачеві потрібен tty # uk
      - bạn phải có tty mới có thể chạy sudo # vi
      - 您必须拥有一个终端来执行 sudo # zh_CN
      - 您必須先要有終端才能執行 sudo # zh_TW
    clues: ['(?:fatal|failed): \[%{HOST:host}', '%{HOST:host} FAILED!? =>']
    forget_at: ['%{ANSIBLE_MOVED_ON}', '(?:ok|changed): \[', '<%{HOST}> ']
    ended_by: '%{HOST:host} : ok=\d+ changed=\d+ unreachable=0 failed=0'
    subject: '{host}'
    message: >-
      sudoers has `Defaults requiretty`, and the command came over SSH without a terminal, as it
      does with Ansible's pipelining.
    fix:
      - |
        On each host, find that line. With visudo, comment it out, or add `Defaults:USER !requiretty` after it:
        $ sudo grep -rn requiretty /etc/sudoers /etc/sudoers.d
      - |
        Or leave the hosts alone, and turn pipelining off:
        $ export ANSIBLE_PIPELINING=False

  - &kubekey
    id: kubekey-same-version
    match: 'Unsupported upgrade plan: %{VERSION:from} to %{VERSION:to}'
    clues: 'with-kubernetes[ =]%{VERSION:kubernetes}'
    ended_by: 'Pipeline\[Upgrade\w+\] execute successful'
    derive: kubesphere
    when: {hop: same}
    subject: KubeSphere {to}
    message:
      - KubeKey before v2.2.1 takes an unchanged KubeSphere version for an unsupported upgrade.
      - &hidden "A second refusal waits behind this one: KubeSphere {to} runs on Kubernetes {minors}, and
        {excluded} was asked for."
      - &unlisted Which upgrades and Kubernetes versions {unlisted} allows is not known here.
    fix:
      - Use kk v2.2.1 or later.
      - &minors Keep Kubernetes within {minors}.
      - &suitable For Kubernetes {excluded}, first upgrade KubeSphere to {suitable} or later.

  - <<: *kubekey
    id: kubekey-version-prefix
    when: {hop: prefix}
    message:
      - The installed version, {from}, lacks its leading v, and KubeKey looks it up letter by letter.
      - *hidden
      - *unlisted
    fix:
      - |
        Correct the label that KubeKey reads:
        $ kubectl -n kubesphere-system label deployment ks-console version=v{from} --overwrite
      - *suitable

  - <<: *kubekey
    id: kubekey-unsupported-plan
    when: {hop: other}
    message:
      - KubeKey does not upgrade KubeSphere from {from} straight to {to}.
      - *hidden
      - *unlisted
    fix:
      - 'Go in steps. {to} can be reached from: {sources}.'
      - Look up in KubeSphere's release notes which versions {unlisted} can be reached from.
      - *suitable

  - id: kubekey-kubernetes-unsupported
    match: 'KubeSphere %{VERSION:to} does not support running on Kubernetes %{VERSION:kubernetes}'
    derive: kubesphere
    subject: KubeSphere {to}
    message: KubeSphere {to} does not run on Kubernetes {kubernetes}.
    fix:
      - *minors
      - *suitable
      - --skip-dependency-check silences this check, and does not make the pair work.

  - id: kubekey-unknown-version
    match:
      - 'Unsupported (?:(?P<tool>KubeSphere) )?version: %{VERSION:version}'
      - '(?P<tool>does not support upgrade to Kubernetes) %{VERSION:version}'
    clues: '(?P<tool>KubeKey|kk (?:upgrade|create) |PreCheckModule)'
    when: {tool: any}
    message: This KubeKey does not know the version {version}.
    fix: |
      Check the spelling, with its leading v, or use a newer kk. The Kubernetes versions that it knows:
      $ ./kk version --show-supported-k8s

  # Storage.

  - id: nfs-malformed-server
    match:
      - '(?:(?:while|mount\.nfs4?:) mounting|-t nfs4?(?: -o \S+)?) (?P<server>[\w\[][^ "'']*):%{PATH:path}'
      - 'NFS_SERVER"?(?::|,? "?value"?:) ?"?%{NFS_WITH_PATH:server}'
      - '(?:nfs\.server=|nfs: (?:(?:path|readOnly): \S+ |mountOptions: (?:- \S+ )*)*server: |of a pod\) Server: )["'']?%{NFS_WITH_PATH:server}'
    clues: 'failed for volume "%{NAME:volume}"'
    derive: nfs
    when: {host: any}
    subject: '{server}'
    message:
      - The NFS server field holds {server}, where only a host belongs.
      - The kubelet adds ":{path}" to it, and so asks for an export that does not exist.
    fix:
      - |
        Set the server to {host}, and check that it exports {path:the path}:
        $ showmount -e -- {host}
      - >-
        A PersistentVolume's source cannot be changed, so delete and recreate the volume and its
        claim. See first that its reclaim policy is Retain.

  - id: pvc-unbound
    name: no-storage-class
    match:
      - 'Default StorageClass was not found'
      - 'no persistent volumes available for this claim and no storage class is set'
      - 'storageclass\.storage\.k8s\.io "%{NAME:class}" not found'
    ended_by: Successfully provisioned volume
    subject: StorageClass {class}
    message: A claim needs a storage class, and the cluster lacks {class:a default one}.
    fix: |
      Create the class, or make one the default:
      $ kubectl get storageclass
      $ kubectl annotate storageclass NAME storageclass.kubernetes.io/is-default-class=true

  - id: pvc-unbound
    match:
      - 'PersistentVolumeClaim is not bound: "?(?P<claim>%{NAME}(?:/%{NAME})?)'
      - 'available: persistentvolumeclaim "%{NAME:claim}" not found'
      - 'has unbound (?:immediate )?PersistentVolumeClaims'
    clues: &pod ['[Pp]od/%{NAME:pod} ', 'Name: %{NAME:pod} Namespace: ']
    # Helm 3 names only the first object that is not ready.
    ended_by: ['Successfully assigned ', '(?:Deployment|Set) is not ready', '%{HELM_SUCCEEDED}|STATUS: deployed']
    hidden_by: no-storage-class
    subject: ['{claim}', '{pod}']
    message: A claim has no volume. The log does not say why.
    fix: &doctor |
      See what the cluster says now:
      $ helm-reconcile doctor

  - id: mount-failed
    name: mount-source-missing
    match: 'MountVolume\.SetUp failed %{VOLUME} : (?P<kind>configmap|secret) "%{NAME:object}" not found'
    clues: *pod
    ended_by: '%{STARTED}'
    subject: '{kind} {object}'
    message: A pod mounts a {kind} that does not exist.
    fix: Create it in the pod's namespace, or mend whatever should have.

  - id: mount-failed
    name: multi-attach
    match: 'Multi-Attach error for volume "%{NAME:volume}"'
    clues: *pod
    ended_by: &mounted ['%{STARTED}', 'AttachVolume\.Attach succeeded for volume "%{NAME:volume}"']
    subject: volume {volume}
    message: The volume is still attached to another node.
    fix: |
      Stop the pod that uses it there. Delete the attachment only if that node is gone for good:
      $ kubectl get volumeattachments

  - id: mount-failed
    match: >-
      (?:MountVolume\.\w+|AttachVolume\.Attach) failed %{VOLUME}(?P<passing> :
      (?:failed to sync \w+ cache|object \S+ not registered))?
    clues: *pod
    ended_by: *mounted
    unless: {passing: any}
    hidden_by: [nfs-malformed-server, mount-source-missing, multi-attach]
    subject: volume {volume}
    message: A volume cannot be mounted.
    fix: The rest of that message is the storage driver's reason. Mend what it names.

  # Pods.

  - id: pod-not-created
    match:
      - 'is forbidden: (?P<rule>(?:exceeded|failed) quota): %{NAME}'
      - 'is forbidden: violates (?P<rule>PodSecurity) "[\w:.]+"'
      - 'is forbidden: error looking up (?P<rule>service account) %{NAME}/%{NAME}'
    ended_by: '%{HELM_SUCCEEDED}'
    message: 'The API server refuses an object: {rule}.'
    fix: Change the quota, policy or account that it names, or make the workload fit.

  - id: pod-unschedulable
    match: >-
      \b0/\d+ nodes are available(?:: (?:\d+ )?(?:%{SCHEDULER_REASON}(?:, \d+ %{SCHEDULER_REASON})*|(?P<other>pod
      has unbound|persistentvolumeclaim|Preemption is not|No preemption))?)?
    clues: *pod
    ended_by: ['Successfully assigned ', '%{READY_ROW}']
    unless: {other: any}
    subject: '{pod}'
    message: No node can take a pod.
    fix: >-
      Free resources, or correct the taints, selectors and affinities named. Uncordon a node only if
      no upgrade is draining it.

  - id: image-pull
    match:
      - '(?:Back-off pulling image|Failed to pull image|Failed to apply default image tag) "%{IMAGE:image}"'
      - 'Container image "%{IMAGE:image}" is not present with pull policy of Never'
      - '%{POD_ROW}%{PULL_FAULT}'
      - '%{REASON}%{PULL_FAULT}'
    clues: *pod
    ended_by: ['Successfully pulled image "%{IMAGE:image}"', '%{READY_ROW}', all bundles are ready]
    subject: ['{image}', '{pod}']
    message: An image cannot be pulled.
    fix: >-
      Check the tag, the mirror and the pull secret. In an air gap, load the image on the node: the
      kubelet deletes unused ones once the disk is 85% full.

  - &config
    id: container-config
    match:
      - '(?:Error: |CreateContainerConfigError: ")(?P<object>(?:configmap|secret) "%{NAME}") not found'
      - 'Error: couldn''t find (?P<object>key [\w.-]+ in (?:ConfigMap|Secret) %{NAME}/%{NAME})'
    clues: *pod
    ended_by: ['%{STARTED}', '%{READY_ROW}']
    subject: ['{object}', '{pod}']
    message: A container cannot be created, most often for want of a ConfigMap, a Secret or a key.
    fix: Create or correct what the pod's events name.

  - <<: *config
    name: container-config-state
    match: '(?:%{POD_ROW}|%{REASON})CreateContainerConfigError'
    ended_by: '%{READY_ROW}'
    hidden_by: container-config

  - &past_events
    id: crash-loop
    match:
      - '%{POD_ROW}(?:CrashLoopBackOff|OOMKilled)'
      - '%{REASON}CrashLoopBackOff'
      - 'Back-off restarting failed container(?: %{NAME} in pod %{NAME:pod})?'
      - '[Bb]ack-off \S+ restarting failed container=%{NAME} pod=%{NAME:pod}'
    # The description of a ready pod still lists its old events.
    clues: ['[Pp]od/%{NAME:pod} ', 'Name: %{NAME:pod} Namespace: ', 'ContainersReady (?P<ready>True)']
    forget_at: 'Name: %{NAME} Namespace: |NAME READY STATUS'
    unless: {ready: any}
    ended_by: ['%{READY_ROW}', all bundles are ready]
    subject: '{pod}'
    message: A container keeps failing.
    fix: |
      Read the log of its last run. If it was OOMKilled, raise its memory limit:
      $ kubectl -n NAMESPACE logs POD --all-containers --previous

  - <<: *past_events
    id: probe-failed
    severity: warning
    match:
      - '\(x(?:[5-9]|\d\d+) over \w+\) kubelet(?:, \S+)? (?:Liveness|Readiness|Startup) probe failed'
      - 'failed (?:liveness|startup) probe, will be restarted'
    message: A container has failed its probe again and again.
    fix: If it is still not ready, read its log, and check the probe's port, path and delay.

  # What the API server depends on.

  - &webhook
    id: webhook-no-endpoints
    match: '%{WEBHOOK_CALL}%{WEBHOOK_URL}?(?:no endpoints available for service "%{NAME}"|service "%{NAME}" not found)'
    clues: ['failing (?P<policy>open|closed) ', '(?P<policy>Internal) error occurred']
    ended_by: '%{HELM_SUCCEEDED}'
    unless: {policy: open}
    subject: '{webhook}'
    message: An admission webhook has no pod behind it, so the API server refuses what it should check.
    fix:
      - |
        Bring its pods back:
        $ kubectl -n {namespace} get pods
      - |
        If its application was removed on purpose, delete the configuration that this names:
        $ helm-reconcile doctor

  - <<: *webhook
    id: webhook-unreachable
    match: >-
      %{WEBHOOK_CALL}%{WEBHOOK_URL}?(?:(?:tls: failed to verify certificate: )?(?P<certificate>x509)|dial
      tcp \S+ (?:connect: [a-z]+ [a-z]+|i/o timeout)|context deadline exceeded|proxy error from \S+ while
      dialing|EOF|net/http: (?:request canceled|TLS handshake timeout)|Service Unavailable|remote error: tls)
    hidden_by: webhook-no-endpoints
    message: The API server gets no good answer from an admission webhook, and refuses what it should check.
    fix:
      - Check that its pods run, and that the control plane can reach their port.
      - For the {certificate} error, renew its certificate, or correct the caBundle in its configuration.

  - &apiservice
    id: apiservice-unavailable
    name: apiservice-awaited
    match:
      - '%{API_ROW} False \(%{API_FAULT}\)(?: (?P<young>\d+s|[12]m(?:\d+s)?)[ "])?'
      - '%{REASON}%{API_FAULT}'
    clues:
      - '(?P<awaited>fatal): \['
      - '(?P<awaited>[Ee]rror): (?:[A-Z]+ FAILED: )?(?:could not get (?:\w+ ){1,3}\w+: )*unable to retrieve the'
      - '[Nn]ame"?: "?%{API:api}'
      - 'endpoints for service/%{NAME:service} in "%{NAME:namespace}" have no addresses'
    forget_at: '%{ANSIBLE_MOVED_ON}'
    ended_by: '%{API:api} \S+ True '
    when: {awaited: any}
    subject: '{api}'
    message:
      - An aggregated API is unavailable, and whatever waits for it times out.
      - '{no_pod} means that its Service has no ready pod. The log does not say why.'
      - '{no_answer} means that its pod is there, and the API server gets no good answer from it.'
      - '{no_service} means that it points at no working Service.'
    fix:
      - |
        Look at the pods of Service {service}. An image that cannot be pulled, a host port that is taken, a taint or a failing probe are the usual reasons for {no_pod}:
        $ kubectl -n {namespace} get pods -o wide
      - For {no_answer}, check the network from the control plane to the pod, and its certificate.
      - |
        This follows the chain on the cluster:
        $ helm-reconcile doctor
      - Once it is available, run the failed step again. Delete the APIService only if its server was removed on purpose.

  - <<: *apiservice
    name: apiservice-listed
    severity: warning
    when: {}
    unless: {young: any}
    hidden_by: apiservice-awaited

  - id: apiservice-unavailable
    name: apiservice-needed
    match:
      - >-
        [Ee]rror: (?:[A-Z]+ FAILED: )?(?:could not get (?:\w+ ){1,3}\w+: )*unable to retrieve the
        complete list of server APIs: (?P<group>%{NAME})/
      - 'fatal: \[%{HOST}\]: FAILED! => \{ ?"attempts"'
    clues: 'RETRYING: (?:\S+ ){1,2}Waitting for (?:v1beta1\.)?(?P<group>metrics\.k8s\.io) ready'
    forget_at: '%{ANSIBLE_MOVED_ON}'
    ended_by: '%{HELM_SUCCEEDED}'
    when: {group: any}
    hidden_by: apiservice-awaited
    subject: '{group}'
    message: An aggregated API is unavailable, and this step needs it. The log does not say why.
    fix: *doctor

  # Helm.

  - id: hook-failed
    match:
      - '(?P<phase>(?:pre|post)-(?:upgrade|install|rollback)) hooks? failed'
      - 'FAILED: failed (?P<phase>(?:pre|post)-install): '
    clues: '%{HELM_RELEASE}'
    forget_at: '%{HELM_DONE}'
    ended_by: ['%{HELM_SUCCEEDED}', 'deployed \S+ (?:\S+ )?Upgrade complete']
    subject: '{release}'
    message: The chart's {phase} hook failed or timed out.
    fix: |
      Read the log of its Job's pod, mend that, delete the Job, and try again. This finds the Job:
      $ helm-reconcile doctor

  - id: helm-pending
    match:
      - 'another operation \(install/upgrade/rollback\) is in progress'
      - 'in pending-[a-z]+ state for (?:[5-9]|\d\d+) minutes'
      - '(?:STATUS:|UTC) pending-(?:install|upgrade|rollback)'
    clues: '%{HELM_RELEASE}'
    forget_at: '%{HELM_DONE}'
    ended_by: ['%{HELM_SUCCEEDED}', 'completed helm release |rollback succeeded|Rollback was a success']
    subject: '{release}'
    message: >-
      A release's newest revision is pending. Its Helm is either still at work or dead, and the log
      cannot tell which.
    fix: |
      See which release it is, and for how long:
      $ helm-reconcile doctor

  - id: helm-no-deployed
    match: '"%{NAME:release}" has no deployed releases'
    clues: '%{HELM_RELEASE}'
    forget_at: '%{HELM_DONE}'
    ended_by: '%{HELM_SUCCEEDED}'
    subject: '{release}'
    message: Helm finds no revision to upgrade from. It says the same when it looks in the wrong namespace.
    fix: |
      Find the release. If it is there, `apply --target` can upgrade it:
      $ helm list -A --deployed --failed --pending --uninstalling --superseded --filter {release}

  - id: api-removed
    match:
      - 'unable to build kubernetes objects from current release manifest'
      - 'current release manifest contains removed kubernetes api'
    clues: '%{HELM_RELEASE}'
    forget_at: '%{HELM_DONE}'
    ended_by: '%{HELM_SUCCEEDED}'
    message: >-
      The manifest that Helm has stored uses an API that the cluster no longer serves. A newer
      chart does not help, since Helm reads the old manifest first.
    fix: |
      If a CRD was deleted, install it again. Otherwise rewrite the record with the mapkubeapis plugin:
      $ helm mapkubeapis RELEASE -n NAMESPACE

  - id: kind-unknown
    match: 'no matches for kind "%{WORD:kind}" in version "(?P<version>[\w./-]+)"'
    clues:
      - '(?P<stored>current) release manifest'
      - '(?P<applying>unable to recognize|resource mapping not found|from (?:new )?release manifest)'
    forget_at: 'Error: '
    ended_by: '%{HELM_SUCCEEDED}'
    when: {applying: any}
    unless: {stored: any}
    subject: '{kind} ({version})'
    message: The manifest has a kind that the cluster does not serve.
    fix: Install the chart with its CRD first. If Kubernetes has removed that API, use a newer chart.

  - id: ownership-conflict
    name: owned-by-another
    match: 'key "meta\.helm\.sh/release-name" must equal "%{NAME}": current value is "%{NAME:owner}"'
    clues: &existing '(?P<kind>[A-Z]\w+) "(?P<object>\w[\w.:-]*)" in namespace "%{NAME:namespace}?" exists and'
    forget_at: 'Error: '
    ended_by: '%{HELM_SUCCEEDED}'
    subject: '{kind} {object}'
    message: The chart has an object that belongs to the release {owner}.
    fix: Upgrade {owner} instead, or have one of the two charts rename the object or leave it out.

  - id: ownership-conflict
    match: invalid ownership metadata
    clues: *existing
    forget_at: 'Error: '
    ended_by: '%{HELM_SUCCEEDED}'
    hidden_by: owned-by-another
    subject: '{kind} {object}'
    message: The chart has an object that already exists, and is not marked as this release's.
    fix: |
      If nothing else manages it, hand it over:
      $ kubectl -n {namespace:default} label {kind:KIND} {object:NAME} app.kubernetes.io/managed-by=Helm --overwrite
      $ kubectl -n {namespace:default} annotate {kind:KIND} {object:NAME} meta.helm.sh/release-name=RELEASE meta.helm.sh/release-namespace=NAMESPACE

  - id: field-immutable
    match: ['(?:field|spec) is immutable', 'updates to statefulset spec for fields other than']
    clues: 'cannot patch "%{HOST:object}" with kind %{WORD:kind}'
    forget_at: 'Error: '
    ended_by: '%{HELM_SUCCEEDED}'
    when: {kind: any}
    subject: '{kind} {object}'
    message: The chart changes a field that cannot be changed.
    fix: >-
      Keep the old value through the chart's values, or delete the object and upgrade again.
      Deleting stops its pods, and loses the data of a claim.

  # Rancher and Harvester.

  - id: upgrade-path
    match:
      - >-
        (?P<rule>downgrading is prohibited|current version does not meet minimum upgrade requirement|upgrading
        from dev versions to non-dev versions is prohibited|cross-version upgrades from/to any prerelease
        version are prohibited)
    message: 'Harvester refuses this hop: {rule}.'
    fix: |
      This lists every rule that it breaks, and the way round:
      $ helm-reconcile doctor -f harvester-release.yaml

  - &skip
    id: rancher-skip-prerelease
    match: >-
      Skipping installing/upgrading desired version %{VERSION:desired} for release %{NAME:release},
      (?:since )?current version %{VERSION:current} is greater or equal
    ended_by: # Only the latest word on a release counts.
      - 'Skipping installing/upgrading desired version \S+ for release %{NAME:release},'
      - 'completed helm release \S+ %{NAME:release} '
    derive: builds
    when: {current_is: older}
    subject: '{release}'
    message: >-
      Rancher takes {current} for {desired}, because SemVer ignores what follows the +. It will
      never upgrade this release.
    fix: |
      Upgrade it yourself:
      $ helm-reconcile apply

  - <<: *skip
    id: target-mismatch
    severity: warning
    when: {current_is: other}
    message: >-
      Rancher wants {desired}, and leaves {current} in place, which is another build and no older.
      Harvester waits for one exact version.
    fix: &status |
      See which version is wanted, and what stands in the way:
      $ helm-reconcile status

  - id: harvester-wait-helm-release
    match:
      - 'wait helm release %{NAME:namespace} %{NAME:release} (?P<chart>\w\S*) \S+ deployed'
      - 'Wait for Rancher dependencies helm releases'
    ended_by: '%{HARVESTER_MOVED_ON}'
    hidden_by: [rancher-skip-prerelease, helm-pending]
    subject: '{namespace}/{release}'
    message: >-
      The log ends with Harvester waiting for {chart:Rancher's releases} to be deployed, and that
      wait has no timeout. If minutes have passed, Rancher has skipped the release, a revision is
      pending, or the upgrade failed; this line does not say which.
    fix:
      - *status
      - Rancher logs that it skips a release only when it runs with --debug=true.

  - id: harvester-wait-rollout
    match: 'wait rollout -n %{NAME:namespace} [a-z]+ %{NAME:workload}'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'successfully rolled out|roll(?:ing update| out) complete']
    subject: '{namespace}/{workload}'
    message: The log ends with Harvester waiting for a workload to roll out. It does not say what holds that up.
    fix: *doctor

  - &managed_chart
    id: harvester-wait-managed-chart
    match: 'Current state: (?P<state>Modified|ErrApplied),'
    clues: 'Waiting for ManagedChart %{NAME:namespace}/%{NAME:chart} from'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'Current state: (?:null|WaitApplied|NotReady|OutOfSync),']
    repeats: 3
    latest: true
    subject: '{namespace}/{chart}'
    message: Harvester keeps waiting for a ManagedChart that Fleet reports as {state:having nothing to do}.
    fix:
      - |
        The chart's Bundle says why:
        $ helm-reconcile doctor
      - |
        If an aborted upgrade has left the chart paused:
        $ kubectl -n {namespace:fleet-local} patch managedchart {chart:NAME} --type merge -p {"spec":{"paused":false}}

  - <<: *managed_chart
    name: managed-chart-not-applied
    match: 'Current state: (?:null|(?P<state>WaitApplied|NotReady|OutOfSync)),'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'Current state: (?:Modified|ErrApplied),']
    repeats: 24 # Every upgrade passes through these states.

  - id: harvester-wait-capi
    match: >-
      Waiting for CAPI cluster %{NAME:namespace}/%{NAME:cluster} to be provisioned(?:
      \((?:current phase: |phase=)(?:(?P<settled>Provisioned)|(?P<unsettled>%{WORD})))?
    ended_by: ['%{HARVESTER_MOVED_ON}', 'CAPI cluster \S+ (?:is provisioned|appears ready)']
    repeats: 3
    latest: true
    subject: '{namespace}/{cluster}'
    message: Harvester keeps waiting for its cluster to be provisioned.
    fix:
      - In phase {unsettled}, look for a Machine that has no node, and for certificates that are due for rotation.
      - In phase {settled}, the cluster is most often paused, so that its generation stands still.
      - |
        These show both:
        $ kubectl -n {namespace} get machines.cluster.x-k8s.io
        $ kubectl -n {namespace} get clusters.cluster.x-k8s.io {cluster} -o yaml

  - id: harvester-wait-longhorn
    match: 'instance-manager(?:-[er]| \(aio\)\S*) (?:\(image=\S+ )?(?:pod )?(?:count is not 1|state is not running) on node %{NAME:node}'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'on node %{NAME:node} OK']
    repeats: 3
    subject: node {node}
    message: >-
      Harvester keeps waiting for Longhorn's new instance manager on a node. A witness node never
      gets one, and older upgrade scripts wait for it all the same.
    fix: |
      See whether it is a witness, and else why its instance manager does not run:
      $ kubectl get node {node} --show-labels
      $ kubectl -n longhorn-system get instancemanagers -l longhorn.io/node={node}

  - id: harvester-wait-plan
    match: 'Waiting for plan %{NAME:plan} to complete'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'Plan %{NAME:plan} completes']
    repeats: 3
    subject: '{plan}'
    message: Harvester keeps waiting for a plan that runs on each node. In an air gap, its image is often missing.
    fix: |
      Look at the plan's pods:
      $ kubectl -n cattle-system get pods -l upgrade.cattle.io/plan={plan}

  - id: harvester-wait-kubevirt
    match: 'KubeVirt current version: (?:null|%{VERSION:current}), target version: %{VERSION:desired}'
    ended_by: '%{HARVESTER_MOVED_ON}'
    repeats: 3
    latest: true
    message: Harvester keeps waiting for KubeVirt to be Deployed at {desired}. It reports {current:no version}.
    fix: |
      See what its operator reports:
      $ kubectl -n harvester-system describe kubevirt kubevirt

  - id: harvester-wait
    match:
      - >-
        (?P<wait>Waiting for longhorn-manager to be upgraded|Wait for Rancher to be upgraded|Waiting for clusterrepo
        %{NAME} (?:catalog index update|to exist|to have a downloadTime)|waiting for fleet-agent creation
        timestamp|Try to bring up the upgrade repo VM)
    ended_by: # Not HARVESTER_MOVED_ON, which has two of these very lines.
      - 'catalog index updated|end with new timestamp|Wait for Rancher dep|Checking instance-manager'
      - 'Skip waiting instance-manager|Waiting for (?:ManagedChart|LH settling) |Creating plan |Upgrading [A-Z]|upgrade addon '
    repeats: 24
    latest: true
    message: The log ends with Harvester repeating one wait. It does not say what holds that up.
    fix: *doctor

  - id: workload-not-ready
    severity: warning
    match: 'timed out waiting for the condition|context deadline exceeded'
    clues:
      - '(?P<workload>(?:Deployment|StatefulSet|DaemonSet) is not ready: %{NAME}/%{NAME})'
      - '(?P<workload>resource not ready, name: %{NAME}, kind: %{WORD})'
      - '(?P<workload>resource %{WORD}/%{NAME}/%{NAME} not ready)'
    forget_at: '%{HELM_DONE}|STATUS: deployed'
    ended_by: '%{HELM_SUCCEEDED}'
    when: {workload: any}
    hidden_by: [image-pull, crash-loop, container-config, pod-unschedulable, pod-not-created, pvc-unbound, mount-failed]
    message: 'Helm ran out of time, and the cause is in the pods. Its last word was "{workload}".'
    fix: *doctor
