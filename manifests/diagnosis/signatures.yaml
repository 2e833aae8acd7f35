# The causes that `explain` knows, the deepest first. They are compiled into the program. A new cause
# is one entry here, and one in tests/reconcile/explain/log_samples.yaml. Take its words from the source
# of the program that prints them, and as few as are certain: people shorten what they paste.
# tests/reconcile/explain/source_errors.yaml lists those programs' errors, each with its finding.
#
# Patterns are RE2, over text with single spaces, straight quotes, plain dashes and no `|`. A space in
# a pattern also matches the start of a new line; `\x20` and `\n` tell the two apart. %{FIELD} stands
# for one of the fields below, and %{FIELD:fact} also keeps what it matched as a fact. An empty group,
# `(?P<fact>)`, only says that something is so. The matched words are all that is quoted, so let no
# pattern run on into text that it does not know.
#
#   id          The finding's. `name` tells apart two entries with one id.
#   severity    `warning`, or else it is a blocker.
#   match       Each match is a sighting.
#   quote       If true, the rest of the match's line is quoted too.
#   clues       Their latest facts are added to a sighting's, until a `forget_at` pattern. With a
#               `reach`, they last only for their own line, or for that many bytes.
#   context     Clues that many entries share, from `contexts` below.
#   derive      More facts, worked out by the function of that name in explain/derive.cpp.
#   when        Facts that a sighting must have, with that value or `any`. `unless` is the reverse.
#   repeats     It is a wait, and only a warning until the same sighting has been made this often.
#   latest      If true, a new sighting withdraws the others: one wait can be in only one state.
#   ended_by    Withdraws the earlier sightings that have all its facts: the trouble has passed.
#   replaced_by Entries that say more, if they follow in the same message.
#   hidden_by   Entries that say more, anywhere. They hide a sighting unless their facts contradict it.
#   subject, message, fix
#               Passages with {fact} or {fact:default}. One that lacks a fact is left out, and of the
#               subjects the first is used. A line that starts with `$ ` is a command. {release_id} and
#               {pod_id} have the namespace in front, if that is known. A passage with {!fact} is used
#               only if that fact is not known.

# While the clues give one of these another value, the log is about something else, and ends nothing.
identity: [release, release_ns, pod, namespace]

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
  PULL_FAULT: 'ImagePullBackOff|ErrImagePull|ErrImageNeverPull|InvalidImageName|ImageInspectError|RegistryUnavailable|SignatureValidationFailed'
  START_FAULT: '(?:(?:Create|Run)Container|Pre(?:Create|Start)Hook|PostStartHook|Start)Error'
  STARTED: '(?:Started|Created) container|Container (?:started|created)'
  # The kubelet's own log says more of a volume than its event does.
  VOLUME: 'for volume "%{NAME:volume}"(?: \(UniqueName: "\S+ pod "%{NAME:pod}" \(UID: "\S+)?'
  SCHEDULER_REASON:
    - '(?:Insufficient|Too many) [\w./-]*\w'
    - 'node\(s\) (?:were unschedulable|had (?:untolerated )?taint \{[\w./-]+|had volume node affinity conflict)'
    - 'node\(s\) didn''t (?:match|satisfy|have free|find available)(?: (?:[Pp]od''?s?|node|existing|ports|rules|persistent|volumes|topology|spread|[a-z-]*affinity\S*|selector))*'
  # Prose speaks of Helm too, so a command must start a line or follow a prompt.
  PROMPT: '\n|[#$%>+]\x20|❯\x20|sudo\x20'
  HELM: '%{PROMPT}helm(?:_v3)?'
  HELM_FLAGS: '(?:\x20(?:(?:-[nfo]|--(?:namespace|values|version|set(?:-[a-z]+)?|repo|timeout|max|output|kubeconfig|kube-context))\x20\S+|-\S+))*'
  NAMESPACE_FLAG: '(?:\x20[^-\s]\S*){0,3}(?:\x20-\S+(?:\x20[^-\s]\S*){0,3})*?\x20(?:-n\x20?|--namespace[\x20=])'
  HELM_FAILED: >-
    (?:(?:UPGRADE|INSTALLATION) FAILED|(?:Upgrade|Rollback|Release) "%{NAME}" failed|release %{NAME} failed|Helm (?:upgrade|install|rollback|uninstall)
    failed(?: for release \S+ with chart \S+)?|Helm (?:rollback to previous|uninstall remediation for) release \S+
    with chart \S+ failed|failed deploying bundle|handler bundle-deploy): %{UNDONE}?
  UNDONE: 'release \S+ failed, and has been (?:rolled back|uninstalled) due to \S+ being set: '
  ERRORS: '\d+ errors? occurred: \* '
  TIMEOUT: 'timed out waiting for the condition|(?:client rate limiter Wait returned an error: )?context deadline exceeded|client rate limiter Wait returned an error: rate'
  NOT_BACK: 'error occurred while (?:rolling back|finding last successful)(?: (?:the )?release)?|rolling back the release\. original'
  JOB_FAILED: 'job (?:%{NAME:job} )?failed: (?:BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy)'
  NAME_IN_USE: 'cannot re-?use a name'
  JOB_HELM: '\+ helm(?:_v3)?' # A command in the log of helm-controller's Job.
  # The rows of `helm history` and `helm list`.
  CHART: '\w[\w.-]*?'
  STATUS: 'pending-[a-z]+|failed|deployed|superseded|uninstall[a-z]+|unknown'
  STATE: '(?P<pending>pending-[a-z]+)|(?P<failed>failed)|(?P<uninstalling>uninstalling)|(?P<deployed>deployed)|%{STATUS}'
  REVISION: '(?P<revision>\d+) [A-Z][a-z][a-z] [A-Z][a-z][a-z] \d+ [\d:]+ \d+'
  JSON_REVISION: '"revision": ?"?(?P<revision>\d+)"?, ?(?:"updated": ?"[^"]*", ?)?"status": ?"'
  LISTED: '%{NAME:release} %{NAME:release_ns} (?P<revision>\d+) \d+-\d+-\d+ [\d:.]+ [-+]\d+ \S+'
  JSON_LISTED: '"name": ?"%{NAME:release}", ?"namespace": ?"%{NAME:release_ns}", ?%{JSON_REVISION}'
  # What is around a value in YAML, and in JSON whose keys are sorted in the same way.
  IS: '"?: ?"?'
  AND: '"?,? ?"?'
  # Only for these Bundles is the release known from the name.
  BUNDLE: 'mcc-(?P<release>harvester(?:-crd)?|rancher-(?:monitoring|logging)(?:-crd)?)|%{NAME}'
  BUNDLE_STATE: '(?:ErrApplied|Modified|NotReady|WaitApplied|OutOfSync|Pending)\('
  OBJECT: '(?P<kind>[A-Z][A-Za-z]+)(?:\.[a-z0-9.]+)? "(?P<object>[\w.:-]+)"'
  IMMUTABLE:
    - 'updates to statefulset spec for fields other than|may not change once set|cannot change roleRef'
    - 'updates to parameters are forbidden|pod updates may not change fields'
  UNINSTALL_UNBUILT: 'unable to build kubernetes objects? for (?:delete|(?:pre|post)-delete hook \S+): \[?(?:resource mapping not found|unable to recognize)'
  LIST_KEY: 'map\[[^\s\]]+\]'
  MUST_BE: ': must be set to| must equal'
  WRONG_RELEASE: >-
    key "meta\.helm\.sh/release-name"%{MUST_BE} "%{NAME:release}"(?:: current value is
    "%{NAME:owner}")?
  WRONG_NAMESPACE: >-
    key "meta\.helm\.sh/release-namespace"%{MUST_BE} "%{NAME:release_ns}"(?:: current value is
    "%{NAME:owner_ns}")?
  SYSTEM_CHART: 'system chart %{NAME:release}(?: \(release name: [\w.-]*\))?'
  ANSIBLE_MOVED_ON: 'TASK \[|PLAY RECAP'
  WEBHOOK_CALL: 'failed calling (?:admission )?webhook "%{NAME:webhook}": (?:failed to call webhook: )?'
  # Wrapping and editing put spaces into a URL.
  WEBHOOK_URL: 'Post "? ?https ?: ?/ ?/ ?(?:%{NAME:service}\.%{NAME:service_ns}\.svc)?(?:(?:[^\s"]* ){1,2}[^\s"]*": |\S+ )'
  # What Harvester's upgrade script prints when it starts a step.
  HARVESTER_MOVED_ON:
    - '(?:wait|completed) helm release '
    - 'wait (?:rollout -n|until cluster\.fleet|managedchart) '
    - 'Wait for (?:Rancher|cluster settling) '
    - 'Waiting for (?:ManagedChart|KubeVirt to|LH settling|longhorn-manager|harvester-cluster-repo) '
    - 'Upgrading (?:Rancher|Harvester|Managedchart) '
    - '(?:Creating|Deleting) plan '
    - 'Applying extra manifests|Sync containerd-registry|upgrade addon '

contexts:
  row: # kubectl's first column, with -A.
    clues: '\n(?P<namespace>[a-z][a-z0-9-]*)\x20(?:(?:pod/)?%{NAME}\x20\d+/\d+ |\d\w*\x20(?:Normal|Warning) )'
    reach: 0
  pod:
    clues: ['[Pp]od/%{NAME:pod} ', 'Name: %{NAME:pod} Namespace: %{NAME:namespace}']
    forget_at: ['%{NAME} \d+/\d+ [A-Z]', '%{PROMPT}kubectl ']
  kubectl:
    clues: '%{PROMPT}kubectl%{NAMESPACE_FLAG}%{NAME:namespace}'
    forget_at: '%{PROMPT}kubectl '
  release: # The one that Helm is working on.
    clues:
      - '%{HELM}%{HELM_FLAGS}\x20(?:upgrade|install)%{HELM_FLAGS}\x20%{NAME:release}\x20(?:-|[\w:-]*[./])(?P<command>)'
      - '%{HELM}%{HELM_FLAGS}\x20(?:rollback|history|hist|status|uninstall|delete|del)%{HELM_FLAGS}\x20%{NAME:release}(?:\n|\x20[-\d])(?P<command>)'
      - '%{HELM}%{NAMESPACE_FLAG}%{NAME:release_ns}'
      - '(?:preparing upgrade for |"upgrade failed" name=|uninstall: Deleting |deleting release" name=|(?:Release|Upgrade|Rollback) ")%{NAME:release}'
      - '(?:failed for|to previous|remediation for) release %{NAME:release_ns}/(?P<release>[a-z0-9.-]+?)(?:\.v\d+)? '
      - 'NAME: %{NAME:release} (?:LAST DEPLOYED: \w+ \w+ \d+ [\d:]+ \d+ NAMESPACE: %{NAME:release_ns})?'
    forget_at: ['%{HELM} ', '%{PROMPT}kubectl ', Happy Helming, '%{BUNDLE_STATE}']
  removal: # Helm is uninstalling a release, and not as the end of a failed install.
    clues:
      - '(?:helm(?:_v3|3)?%{HELM_FLAGS}\x20(?:uninstall|delete|del)\x20|uninstall: [Dd]eleting |Helm uninstall failed)(?P<removing>)'
      - 'uninstallation completed with (?P<removing>)(?P<late>)'
    forget_at: ['%{HELM} ', '(?:UPGRADE|INSTALLATION) FAILED', '%{UNDONE}', 'release "%{NAME}" uninstalled']
  job: # What helm-controller's Job has found.
    clues: ['LINE=\S*,(?P<job_found>%{STATUS})', '\+ \[\[ (?P<job_found>%{STATUS}) =~']
    forget_at: 'helm_update '
  revision: # The row of a history, whose description may hold an old error.
    clues:
      - &history_row '%{REVISION} %{STATUS} %{CHART:chart}-%{VERSION}'
      - &history_json '\{ ?%{JSON_REVISION}%{STATUS}", ?"chart": ?"%{CHART:chart}-%{VERSION}'
      - &yaml_head 'chart%{IS}%{CHART:chart}-%{VERSION:current}%{AND}(?:description|name%{IS}%{NAME:release}%{AND}namespace%{IS}%{NAME:release_ns})'
    forget_at: [*history_row, *history_json, *yaml_head, '%{HELM} ', 'Error: ', 'NAME: ', '%{BUNDLE_STATE}']
  call: # Of an admission webhook.
    clues:
      - '%{WEBHOOK_CALL}%{WEBHOOK_URL}?(?P<called>)'
      - '(?:failed to call webhook|\? ?timeout=\d+s"?): (?P<called>)'
    forget_at: ['\nError: ', '%{WEBHOOK_CALL}']
    reach: 400
  awaited:
    clues: 'wait helm release %{NAME:awaited_ns} %{NAME:awaited_release} %{CHART:awaited_chart}-%{VERSION:awaited_version} '
  bundle:
    clues:
      - '%{BUNDLE:bundle} \d+/\d+ %{BUNDLE_STATE}'
      - "error syncing '%{NAME}/%{BUNDLE:bundle}': handler bundle-"
      - '"BundleDeployment": ?\{"name": ?"%{BUNDLE:bundle}"'
      - '%{BUNDLE_STATE}(?P<fleet>)'
    forget_at: &bundle_row '%{NAME:bundle} \d+/\d+ '
    reach: 0
  error: # Whose error this is, and about which object.
    clues:
      - '(?:%{HELM_FAILED}|ErrApplied\(|[Uu]pgrade failed[:"] |hooks? failed: |failed to create resource: |server-side apply failed|failed to (?:replace object|install CRD|delete resource namespace)|failed (?:pre|post)-install|original \w+ error: |uninstallation completed with |Error: \d+ errors? occurred: )(?P<helm>)'
      - 'cannot patch "(?P<object>[\w.:-]+)" with kind %{WORD:kind}(?P<helm>)'
      - '(?:failed for|while applying) object (?:%{NAME})?/(?P<object>[\w.:-]+) \S+ Kind=%{WORD:kind}(?P<helm>)'
      - '(?:could not get information about the resource|(?:query|list|get): failed to (?:query|list|get))(?P<helm>)'
      - '%{OBJECT} is invalid: (?P<invalid>)'
      - 'object is being deleted: (?P<terminating>)'
      - '[Rr]elease name is invalid(?P<misnamed>)'
      - 'Hook (?P<hook>(?:pre|post)-(?:delete(?P<uninstall>)|[a-z]+(?P<change>))|test\S*) \S+ failed: (?P<helm>)'
      - '(?:create: failed to create|update: failed to update|"sh\.helm\.release\.v1\.%{NAME:release}\.v\d+" is invalid): (?P<record>)(?P<helm>)'
    forget_at: ['%{HELM_FAILED}', 'ErrApplied\(', '\nError: ']
    reach: 400

# What shows that Helm's trouble with one release has passed.
passed: &passed
  - &upgraded 'Release "%{NAME:release}" has been upgraded'
  - &next_revision [*history_row, *history_json, 'chart%{IS}%{CHART:chart}-%{VERSION}%{AND}description']
  - &bundle_passed
    - *bundle_row
    - 'Deployed bundle"[^ {]*\{"name":"%{NAME:bundle}"'
    - 'all bundles are ready(?P<fleet>)'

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
        Or do not change the hosts, and turn pipelining off:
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
      - KubeKey before v2.2.1 treats an unchanged KubeSphere version as an unsupported upgrade.
      - &hidden "A second refusal will follow this one: KubeSphere {to} runs on Kubernetes {minors}, and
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
      - The installed version, {from}, lacks its leading v, and KubeKey looks for the exact text.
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
      - --skip-dependency-check turns this check off, but the two versions still do not work together.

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
      - The NFS server field holds {server}, but it must be only a host.
      - The kubelet adds ":{path}" to it, and so asks for an export that does not exist.
    fix:
      - |
        Set the server to {host}, and check that it exports {path:the path}:
        $ showmount -e -- {host}
      - >-
        A PersistentVolume's source cannot be changed, so delete and recreate the volume and its
        claim. First check that its reclaim policy is Retain.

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
      Create the class, or annotate one of these with storageclass.kubernetes.io/is-default-class=true:
      $ kubectl get storageclass

  - id: pvc-unbound
    match:
      - 'PersistentVolumeClaim is not bound: "?(?P<claim>%{NAME}(?:/%{NAME})?)'
      - 'resource PersistentVolumeClaim/(?P<claim>%{NAME}/%{NAME}) not ready'
      - 'resource not ready, name: %{NAME:claim}, kind: PersistentVolumeClaim'
      - 'available: persistentvolumeclaim "%{NAME:claim}" not found'
      - 'has unbound (?:immediate )?PersistentVolumeClaims'
    context: [row, pod, kubectl, release]
    # Helm 3 names only the first object that is not ready.
    ended_by: ['Successfully assigned ', '(?:Deployment|Set) is not ready', 'has been upgraded|STATUS: deployed']
    hidden_by: no-storage-class
    subject: ['{claim}', '{pod_id}']
    message: A claim has no volume. The log does not say why.
    fix: &doctor |
      See what the cluster says now:
      $ helm-reconcile doctor

  - id: claim-resize
    name: claim-not-grown
    match: 'VolumeResizeFailed|resize volume "%{NAME}" by resizer "\S+" failed(?P<driver>)'
    ended_by: '(?:Volume|FileSystem)ResizeSuccessful'
    latest: true
    message: The storage driver cannot make a volume larger.
    fix: The rest of that message is the driver's reason. Some drivers can do it only while no pod uses the volume.

  - id: mount-failed
    name: mount-source-missing
    match: 'MountVolume\.SetUp failed %{VOLUME} ?: (?P<kind>configmap|secret) "%{NAME:object}" not found'
    context: &pod [row, pod, kubectl]
    ended_by: '%{STARTED}'
    subject: '{kind} {object}'
    message: A pod mounts a {kind} that does not exist.
    fix: Create it in the pod's namespace, or fix the controller or Job that should create it.

  - id: mount-failed
    name: multi-attach
    match: 'Multi-Attach error for volume "%{NAME:volume}"'
    context: *pod
    ended_by: &mounted ['%{STARTED}', 'AttachVolume\.Attach succeeded for volume "%{NAME:volume}"']
    subject: volume {volume}
    message: The volume is still attached to another node.
    fix: |
      Stop the pod that uses it there. Delete the attachment only if that node is gone permanently:
      $ kubectl get volumeattachments

  - id: mount-failed
    match: >-
      (?:MountVolume\.\w+|AttachVolume\.Attach) failed %{VOLUME}(?P<passing> ?:
      (?:failed to sync \w+ cache|object \S+ not registered))?
    context: *pod
    ended_by: *mounted
    unless: {passing: any}
    hidden_by: [nfs-malformed-server, mount-source-missing, multi-attach]
    subject: volume {volume}
    message: A volume cannot be mounted.
    fix: The rest of that message is the storage driver's reason. Fix what it names.

  # Pods.

  - id: pod-not-created
    match:
      - 'is forbidden: (?P<rule>(?:exceeded|failed) quota): %{NAME}'
      - 'is forbidden: violates (?P<rule>PodSecurity) "[\w:.]+"'
      - 'is forbidden: error looking up (?P<rule>service account) %{NAME}/%{NAME}'
    context: [error]
    unless: {helm: any} # Helm's own objects are write-rejected.
    message: 'The API server refuses an object: {rule}.'
    fix: Change the quota, policy or account that it names, or make the workload fit.

  - id: pod-unschedulable
    match: >-
      \b0/\d+ nodes are available(?:: (?:\d+ )?(?:%{SCHEDULER_REASON}(?:, \d+ %{SCHEDULER_REASON})*|(?P<other>pod
      has unbound|persistentvolumeclaim|Preemption is not|No preemption))?)?
    context: *pod
    ended_by: ['Successfully assigned ', '%{READY_ROW}']
    unless: {other: any}
    subject: '{pod_id}'
    message: A pod cannot be scheduled on any node.
    fix: >-
      Free resources, or correct the taints, selectors and affinities named. Uncordon a node only if
      no upgrade is draining it.

  - id: image-pull
    match:
      - '(?:Back-off pulling image|Failed to pull image|Failed to apply default image tag) "%{IMAGE:image}"'
      - 'Failed to inspect image "%{IMAGE:image}"'
      - 'Container image "%{IMAGE:image}" is not present with pull policy of Never'
      - '%{POD_ROW}%{PULL_FAULT}'
      - '%{REASON}%{PULL_FAULT}'
      - 'is waiting to start: (?:trying and failing to pull image|image can''t be pulled)'
    context: *pod
    ended_by: ['Successfully pulled image "%{IMAGE:image}"', '%{READY_ROW}', all bundles are ready]
    subject: ['{image}', '{pod_id}']
    message: An image cannot be pulled.
    fix: &pull >-
      Check the tag, the mirror and the pull secret. In an air gap, load the image on the node: the
      kubelet deletes unused ones once the disk is 85% full.

  - id: image-pull
    name: image-pull-event
    match: 'Error: %{PULL_FAULT}'
    context: *pod
    ended_by: ['Successfully pulled image ', '%{READY_ROW}', all bundles are ready]
    hidden_by: image-pull
    subject: '{pod_id}'
    message: An image cannot be pulled.
    fix: *pull

  - id: runs-as-root
    match:
      - 'runAsNonRoot and image (?:will run as root|has an invalid user id|has non-numeric user(?P<named>))'
      - 'runAsUser breaks non-root policy'
    context: *pod
    ended_by: '%{READY_ROW}'
    subject: '{pod_id}'
    message:
      - A container does not start, because it has runAsNonRoot, and its user is root or may be.
      - '{named}The image gives its user by name, and the kubelet can check only a number.'
    fix: >-
      In the chart's values, set the container's securityContext.runAsUser to a number other than 0, or use an image
      that has such a user. If the pod is a hook's, set it for that hook.

  - &config
    id: container-config
    match:
      - '(?:Error: |CreateContainerConfigError: ")(?P<object>(?:configmap|secret) "%{NAME}") not found'
      - 'Error: couldn''t find (?P<object>key [\w.-]+ in (?:ConfigMap|Secret) %{NAME}/%{NAME})'
    context: *pod
    ended_by: ['%{STARTED}', '%{READY_ROW}']
    subject: ['{object}', '{pod_id}']
    message: A container cannot be created, most often because a ConfigMap, a Secret or a key is missing.
    fix: Create or correct what the pod's events name.

  - <<: *config
    name: container-config-state
    match: '(?:%{POD_ROW}|%{REASON})CreateContainerConfigError'
    ended_by: '%{READY_ROW}'
    hidden_by: [container-config, runs-as-root]

  - <<: *config
    name: container-start
    match:
      - '(?:%{POD_ROW}|%{REASON}|with |Error: )%{START_FAULT}'
      - 'Error: failed to (?:create containerd (?:task|container)|start container|generate container)'
      - 'FailedPostStartHook'
    ended_by: '%{READY_ROW}'
    latest: true
    subject: '{pod_id}'
    message: The container runtime cannot create or start a container.
    fix:
      - The pod's events have the reason. Most often it is a wrong command, a mount, or a postStart hook.
      - $ kubectl -n {namespace} describe pod {pod}

  - id: sandbox-failed
    match: 'Failed (?:to )?create pod sandbox|(?:Create|Config)PodSandboxError'
    context: *pod
    ended_by: ['%{STARTED}', '%{READY_ROW}']
    repeats: 3 # The first try often fails while a node starts.
    subject: '{pod_id}'
    message: The node cannot make a pod's sandbox, most often because its network plugin fails.
    fix: Check the network plugin's pod on that node. In an air gap, also check that the node has the pause image.

  - &past_events
    id: crash-loop
    match:
      - '%{POD_ROW}(?:CrashLoopBackOff|OOMKilled)'
      - '%{REASON}CrashLoopBackOff'
      - 'Back-off restarting failed container(?: %{NAME} in pod %{NAME:pod}(?:_%{NAME:namespace})?)?'
      - '[Bb]ack-off \S+ restarting failed container=%{NAME} pod=%{NAME:pod}(?:_%{NAME:namespace})?'
    # The description of a ready pod still lists its old events.
    clues: 'ContainersReady (?P<ready>True)'
    context: *pod
    forget_at: 'Name: %{NAME} Namespace: |NAME READY STATUS'
    unless: {ready: any}
    ended_by: ['%{READY_ROW}', all bundles are ready]
    subject: '{pod_id}'
    message: A container keeps failing.
    fix:
      - Read the log of its last run. If it was OOMKilled, raise its memory limit.
      - $ kubectl -n {namespace} logs {pod} --all-containers --previous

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
    match: 'no endpoints available for service(?: "%{NAME}")?|service "%{NAME}" not found'
    clues: ['failing (?P<policy>open|closed) ', '(?P<policy>Internal) error occurred']
    context: [call, &helm [error, bundle, row, revision, release]]
    ended_by: *passed
    when: {called: any}
    unless: {policy: open}
    subject: '{webhook}'
    message: An admission webhook has no pod behind it, so the API server refuses what it should check.
    fix:
      - |
        Get its pods running again:
        $ kubectl -n {service_ns} get pods
      - |
        If its application was removed on purpose, delete the configuration that this names:
        $ helm-reconcile doctor

  - <<: *webhook
    id: webhook-unreachable
    match: >-
      %{WEBHOOK_CALL}%{WEBHOOK_URL}?(?:(?:tls: failed to verify certificate: )?(?P<certificate>x509)|dial
      tcp \S+ (?:connect: [a-z]+ [a-z]+|i/o timeout)|context deadline exceeded|proxy error from \S+ while
      dialing|EOF|net/http: (?:request canceled|TLS handshake timeout)|Service Unavailable|remote error: tls|the
      server could not find the requested resource(?P<unknown_path>))?
    context: *helm
    when: {}
    hidden_by: webhook-no-endpoints
    message: The API server gets no good answer from an admission webhook, and refuses what it should check.
    fix:
      - Check that its pods run, and that the control plane can reach their port.
      - For the {certificate} error, renew its certificate, or correct the caBundle in its configuration.
      - '{unknown_path}Its server does not know the path in its configuration, so the two are of different versions.'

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
        This finds the cause on the cluster:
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
    context: [release]
    ended_by: *upgraded
    when: {group: any}
    hidden_by: apiservice-awaited
    subject: '{group}'
    message: An aggregated API is unavailable, and this step needs it. The log does not say why.
    fix: *doctor

  # Why Helm or the API server refuses an upgrade. `plan` and `apply` take their ids from here too.

  - &helm_cause
    id: render-failed
    match:
      - 'YAML parse error on \S+'
      - '(?:parsing \S+ )?MalformedYAMLError'
      - '(?:execution|parse) error (?:at|in) \(\S+\)'
      - 'template: [\w.-]+/\S+:\d+:\d+: executing(?P<of_values>)'
      - '[\w.-]+/templates/\S+:\d+:\d+ executing(?P<of_values>)' # Helm 4
      - "values don't meet the specifications of the schema\\(s\\) in the following chart\\(s\\): \\S+ -(?P<of_values>)"
      - 'error validating "": error validating data'
      - 'error while (?:running post render on|parsing post rendered output)'
      - 'found in Chart\.yaml, but missing in charts/ directory'
      - 'rendering template (?:failed|has a nested reference)|error during tpl function execution|error merging manifests'
      - 'chart dependencies processing failed|checking for chart dependencies'
      - 'metadata\.name and metadata\.generateName cannot both be set|failed to install CRD \S+ (?:file (?:data )?is|resources are) empty'
    quote: true
    context: *helm
    ended_by: *passed
    subject: &release ['{release_id}', 'Bundle {bundle}']
    message: The chart does not render with these values on this cluster.
    fix:
      - Correct the value or the template that Helm names, or choose a version that suits these values.
      - >-
        {of_values}If Helm ran with --reuse-values, it left out the new chart's default values. Use
        --reset-then-reuse-values instead (Helm 3.14 or later).

  - <<: *helm_cause
    id: kube-version
    match: 'chart requires kubeVersion: (?P<range>[\w.+<>=~^*,!-]+(?: [\w.+<>=~^*,!-]+)*?) which is incompatible with Kubernetes %{VERSION:kubernetes}'
    quote: false
    message: The chart needs Kubernetes {range}, and the cluster is at {kubernetes}.
    fix: Choose a version of the chart that supports this Kubernetes. If that version is a prerelease, the range must end in -0.

  - &short_cause
    id: chart-not-found
    match: 'chart "%{NAME:wanted}" (?:matching (?P<version>\S+) |matching )?not found in \S+ index'
    context: *helm
    ended_by: *passed
    subject: '{wanted}'
    message: Helm's copy of the repository's index lacks this chart, or the version that was asked for.
    fix: |
      Fetch the index again, and list the versions in it:
      $ helm repo update
      $ helm search repo {wanted} --versions --devel

  - <<: *short_cause
    id: chart-not-found
    name: chart-not-there
    match:
      - 'chart "%{NAME}" (?:version "\S+" )?(?:not found in \S+(?: \S+)? repository|has no downloadable URLs)'
      - '(?:Error|FAILED): (?:path "[^"\n]*"|repo \S+) not found'
      - 'no cached repo found|non-absolute URLs should be in form of|no URL found for repository|could not find a repo containing'
      - '[Uu]nable to locate any tags in provided repository|[Cc]ould not locate a version matching provided version'
    subject: *release
    message: Helm does not find the chart where the command says that it is.
    fix: |
      Check the chart's path or URL, and its version. For a name such as REPO/CHART, add the repository, and then run:
      $ helm repo update

  - <<: *short_cause
    id: chart-unavailable
    match:
      - 'is not a valid chart repository or cannot be reached'
      - '(?:Error|FAILED): (?:failed to (?:fetch (?:https?|oci) ?:|download "|perform "FetchReference")|could not find protocol handler)'
    subject: *release
    message: Helm cannot download the chart, or its repository's index.
    fix: Check the URL, the login, the proxy and the CA certificate. In an air gap, give Helm a file or your mirror.

  - <<: *short_cause
    id: chart-verification
    match:
      - 'failed to fetch provenance|could not load provenance file|failed to (?:load keyring|read provenance file)|unpacked charts cannot be verified'
      - 'sha256 sum does not match for|openpgp: (?:signature made by unknown|invalid signature)|chart reference digest mismatch'
    subject: *release
    message: Helm cannot confirm that this chart is the one that was signed or pinned.
    fix: Check the keyring, the .prov file and the digest. If they are right, do not deploy this chart.

  - <<: *short_cause
    id: api-removed
    match:
      - 'unable to build kubernetes objects from current release manifest'
      - 'current release manifest contains removed kubernetes api'
    subject: *release
    message: >-
      The manifest that Helm has stored uses an API that the cluster no longer serves. A newer
      chart does not help, since Helm reads the old manifest first.
    fix:
      - If a CRD was deleted, install it again. Otherwise `repair` corrects the stored manifest of the release that you name.
      - $ helm-reconcile repair {release_id}
      - &find_release "{!release}The text does not name the release. This finds it, and prints the command for it:\n$ helm-reconcile doctor --verbose"

  - <<: *short_cause
    id: api-removed
    name: uninstall-api-removed
    # Helm names the release only in its last line.
    match: ['%{UNINSTALL_UNBUILT}', &not_deleted 'failed to delete release: %{NAME:release}']
    clues: '%{UNINSTALL_UNBUILT}(?P<unbuilt>)'
    forget_at: '%{HELM} '
    context: [release]
    when: {unbuilt: any}
    ended_by: &uninstalled 'release "%{NAME:release}" uninstalled'
    subject: *release
    message: Helm cannot uninstall the release, because it has a kind that the cluster no longer serves.
    fix:
      - &finish_uninstall To finish the uninstall, run `repair` with the release's name and `--strategy uninstall`.
      - &uninstall $ helm-reconcile repair {release_id} --strategy uninstall
      - *find_release

  - <<: *short_cause
    id: kind-unknown
    match: 'no matches for kind "%{WORD:kind}" in version "(?P<version>[\w./-]+)"'
    clues:
      - '(?P<stored>current) release manifest'
      - '%{UNINSTALL_UNBUILT}(?P<stored>)'
      - '(?:unable to recognize|resource mapping not found|from (?:new )?release manifest)(?P<applying>)'
    forget_at: ['Error: ', '%{HELM_FAILED}']
    when: {applying: any}
    unless: {stored: any}
    subject: '{kind} ({version})'
    message: The manifest has a kind that the cluster does not serve.
    fix: Install the chart with its CRD first. If Kubernetes has removed that API, use a newer chart.

  - <<: *short_cause
    id: ownership-conflict
    match:
      - invalid ownership metadata
      - cannot be imported into the current release
      - rendered manifests contain a (?:new )?resource that already exists
      - '%{WRONG_RELEASE}'
      - '%{WRONG_NAMESPACE}'
    clues:
      - '%{OBJECT} in namespace "%{NAME:object_ns}?" exists and'
      - '%{WRONG_RELEASE}'
      - 'key "app\.kubernetes\.io/managed-by"%{MUST_BE} "Helm"(?P<unlabelled>)'
    forget_at: ['Error: ', '%{OBJECT} in namespace "%{NAME:object_ns}?" exists and']
    subject: '{kind} {object}'
    message:
      - The chart has an object that already exists, and does not have this release's label and annotations.
      - It belongs to the release {owner}.
      - The release that it belongs to is in the namespace {owner_ns}.
    fix:
      - |
        See whether that release still exists:
        $ helm list -A --deployed --failed --pending --uninstalling --superseded --filter ^{owner}$
      - |
        See whether its release still exists in {owner_ns}:
        $ helm list -n {owner_ns} --deployed --failed --pending --uninstalling --superseded
      - >-
        If another release or controller still manages the object, one of the two must rename it or
        leave it out. Only if nothing does, give it Helm's label and annotations for this release.
      - $ kubectl -n {object_ns:default} label {kind} {object} app.kubernetes.io/managed-by=Helm --overwrite{unlabelled}
      - $ kubectl -n {object_ns:default} annotate {kind} {object} meta.helm.sh/release-name={release} --overwrite
      - $ kubectl -n {object_ns:default} annotate {kind} {object} meta.helm.sh/release-namespace={release_ns} --overwrite

  - <<: *short_cause
    id: crd-stored-version
    match: 'status\.storedVersions(?:\[\d+\])?: Invalid value(?:: "(?P<version>v\w+)": (?:must appear in|missing from) spec\.versions)?'
    subject: '{object}'
    message: The chart drops {version:a version} from a CRD, and objects may still be stored in that version.
    fix: >-
      Use a chart that still has that version, and migrate the stored objects as its upgrade notes say.
      Only then remove the version from the CRD's status.storedVersions. Do not delete the CRD: that
      deletes all its objects.

  - &resize
    <<: *short_cause
    id: claim-resize
    match:
      - 'can ?not be less than (?:previous value|status\.capacity)(?P<shrinks>)'
      - '(?:only dynamically provisioned pvc(?: can be resized)?|provisions the pvc must support resize)(?P<fixed>)'
      - '[Oo]nly bound persistent volume claims can be expanded(?P<unbound>)'
    clues: 'persistentvolumeclaims "%{NAME:object}" is forbidden'
    reach: 400
    subject: ['PersistentVolumeClaim {object}', '{release_id}']
    message:
      - '{shrinks}The chart asks for less storage than the claim has, and a claim cannot shrink. If it has grown since, this also stops a rollback.'
      - '{fixed}The chart asks for more storage, and this claim cannot grow. Its StorageClass does not allow it, or it has none.'
      - '{unbound}The claim has no volume yet, so its size cannot change.'
    fix:
      - "Do not delete the claim: its data would go too. Put the size that it has now into the chart's values, and upgrade. This shows that size:"
      - $ kubectl get pvc -A -o custom-columns=NAMESPACE:.metadata.namespace,NAME:.metadata.name,SIZE:.spec.resources.requests.storage
      - '{fixed}Or set allowVolumeExpansion in its StorageClass, if the storage driver can do that.'

  - <<: *resize
    name: unbound-claim-resize
    match: '\+ (?:Requests: core\.ResourceList\{)?s?"storage"' # In the API server's diff.
    clues: ['PersistentVolumeClaim "%{NAME:object}" is invalid', 'immutable after creation except resources(?P<unbound>)']
    reach: 2000
    when: {unbound: any}

  - <<: *short_cause
    id: address-taken
    match: 'provided (?:IP|port) is already allocated'
    clues:
      - 'failed to allocate (?:IP|requested HealthCheck NodePort) (?P<address>[\da-f.:]*[\da-f]): '
      - '[Nn]odePort: Invalid value: (?P<address>\d+): '
    reach: 200
    subject: ['Service {object}', '{release_id}']
    message:
      - Another Service holds the cluster IP or node port that this one asks for.
      - That is {address}.
      - If the chart has renamed the Service, the old one holds it, because Helm creates before it deletes.
    fix: |
      Find the Service that holds it. Then keep the old name, or choose another address or port:
      $ kubectl get services -A

  - <<: *short_cause
    id: object-terminating
    match:
      - 'not allowed while custom resource definition is terminating(?P<crd>)'
      - 'resource %{WORD:kind}/%{NAME}?/(?P<object>[\w.:-]+) still exists'
      - 'resource still exists, name: (?P<object>[\w.:-]+), kind: %{WORD:kind}'
      - 'object is being deleted: (?P<kind>[a-z][a-z0-9.]*) "(?P<object>[\w.:-]+)" already exists'
    context: [error, revision, release]
    unless: {hook: any, kind: namespaces}
    ended_by: [*passed, *uninstalled]
    subject: &object ['{kind} {object}', '{release_id}']
    message:
      - An object is being deleted and has not gone. Most often a finalizer holds it.
      - '{crd}It is a CRD, which stays until all its objects have gone.'
    fix:
      - |
        This shows its finalizers:
        $ kubectl get {kind} -A --field-selector metadata.name={object} -o custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers
      - Get the controller that owns the finalizer running again. If you remove a finalizer yourself, its clean-up is not done.
      - *doctor

  - <<: *short_cause
    id: field-immutable
    match: &immutable [': (?:field|spec) is immutable(?P<invalid>)', is immutable, '%{IMMUTABLE}(?P<invalid>)']
    when: {invalid: any}
    unless: {hook: any}
    hidden_by: unbound-claim-resize
    subject: *object
    message: The chart changes a field that cannot be changed.
    fix: >-
      Keep the old value through the chart's values. Do not simply delete the object: with a CRD, a claim
      or a Secret, data goes too. `helm-reconcile apply` with `--recreate {kind:KIND}/{object:NAME}` deletes it
      just before Helm makes it again, and refuses if data would be lost.

  - <<: *short_cause
    id: duplicate-list-key
    match: # The patch itself has the entries' values, so it is not quoted.
      - The order in patch list
      - '\$setElementOrder list(?:: \[(?P<order>%{LIST_KEY}(?: %{LIST_KEY})*))?'
      - 'duplicate entries for key(?: \[(?P<key>[\w=",./:-]+)\])?'
    clues: # A patch may be longer than the reach of `error`.
      - 'cannot patch "(?P<object>[\w.:-]+)" with kind %{WORD:kind}'
      - 'typed (?:patch|live) object \((?:%{NAME})?/(?P<object>[\w.:-]+); \S+ Kind=%{WORD:kind}'
    forget_at: ['%{HELM_FAILED}', '\nError: ']
    context: [revision, release]
    derive: repeated_key
    subject: *object
    message:
      - Two entries of a list, such as `env` or `ports`, have the same key. So Helm cannot patch the object.
      - The key is {key}.
    fix: >-
      Remove one of the two from the values or the chart. Often the values add an entry that the chart
      already has. If only the object in the cluster has both, remove one with `kubectl edit`.

  - <<: *short_cause
    id: namespace-terminating
    match:
      - 'unable to create new content in namespace %{NAME:deleted_ns} because it is being terminated'
      - 'object is being deleted: namespaces "%{NAME:deleted_ns}" already exists'
    # Controllers log the same words whenever a namespace is deleted.
    clues: '(?:\nError: |Error from server |%{SYSTEM_CHART}: )(?P<helm>)'
    reach: 400
    when: {helm: any}
    subject: namespace {deleted_ns}
    message: The namespace is being deleted. Until it is gone, Helm can install or upgrade nothing in it.
    fix: |
      Try again when it is gone. If it stays, this shows what holds it:
      $ helm-reconcile doctor

  - <<: *short_cause
    id: field-conflict
    match: 'Apply failed with \d+ conflicts?: conflicts? with "(?P<manager>[\w./:-]+)"(?: with subresource "\w+")?(?: using [\w./-]+)?(?:: (?:- )?\.\S*\w)?'
    subject: *object
    message: The chart sets a field that {manager} has changed since, and server-side apply does not take it back by itself.
    fix: >-
      If {manager} should set the field, leave it out of the chart. If the chart should, add
      --force-conflicts to Helm's command, which overwrites that change. Fleet has no such flag. For
      its releases, `repair` with the release's name makes it patch client-side.

  - <<: *short_cause
    id: record-too-large
    match: 'Too long(?:: (?:must have at most|may not be more than) \d+ bytes)?|too large'
    when: {record: any}
    subject: *release
    message: Helm's record of the new revision is larger than the API server accepts. It holds the chart, the values and the manifest.
    fix: Make the chart smaller. Leave files out with .helmignore, or move its CRDs to a chart of their own.

  - <<: *short_cause
    id: permission-denied
    match: 'is forbidden: User "(?P<user>[^" ]+)" cannot (?P<verb>[a-z]+) resource "(?P<resource>[\w/.-]+)"'
    when: {helm: any}
    subject: '{user}'
    message: The account that Helm uses may not {verb} {resource}.
    fix: Use an account that has this right, or grant it.

  - &refused
    <<: *short_cause
    id: record-unwritable
    match: &refusal
      - 'is invalid: '
      - 'is forbidden: (?P<user>User ")?'
      - &denied '(?:admission webhook "%{NAME}"|ValidatingAdmissionPolicy \S+ with binding \S+) denied (?:the )?request'
    quote: true
    when: {record: any}
    unless: {user: any}
    replaced_by: &refusal_causes
      [claim-resize, address-taken, object-terminating, crd-stored-version, field-immutable, duplicate-list-key, namespace-terminating, hook-left-over, record-too-large,
       managed-chart-not-ready, node-not-ready, upgrade-refused, upgrade-path]
    subject: *release
    message: The API server refuses Helm's own record of the release.
    fix: Correct the webhook, policy or quota that it names.

  - <<: *refused
    id: write-rejected
    match:
      - *refusal
      - 'failed to create typed patch object(?P<helm>)'
      - 'failed to allocate a (?:nodePort|serviceIP)(?P<helm>)'
      - '(?:namespaces "%{NAME}" not found|[a-z][a-z0-9.]* "[\w.:-]+" already exists)'
    when: {helm: any}
    unless: {user: any, record: any, terminating: any, misnamed: any}
    subject: *object
    message: The API server refuses one of the chart's objects.
    fix: Correct what it names, in the chart's values or in the cluster, and upgrade again.

  - <<: *refused
    id: write-rejected
    name: other-write-rejected
    severity: warning
    match: ['%{OBJECT} is invalid: ', *denied]
    when: {}
    unless: {helm: any}
    subject: '{kind} {object}'
    message: The API server has refused a write. The text does not show that it was Helm's.
    fix: If this is the step that is stuck, correct what the message names.

  - <<: *short_cause
    id: hook-left-over
    # Helm 3 creates a hook's object. Helm 4 applies it over the old one.
    match: ['(?P<kind>[a-z][a-z0-9.]*) "(?P<object>[\w.:-]+)" already exists', *immutable]
    when: {hook: any}
    ended_by: [*passed, *uninstalled]
    subject: *object
    message: >-
      An object of the chart's {hook} hook is still there from an earlier run. The hook's delete
      policy lacks before-hook-creation, so Helm does not remove it first.
    fix:
      - |
        {change}This removes it if it has finished. Then run Helm again:
        $ helm-reconcile repair {release_id}
      - "{uninstall}To finish the uninstall, run `repair` with the release's name and `--strategy uninstall`."
      - $ helm-reconcile repair {release_id} --strategy uninstall{uninstall}
      - *find_release
      - Or delete the object yourself. If it is a Job or a pod, first make sure that it has finished.

  - <<: *short_cause
    id: hook-failed
    match:
      - '(?P<phase>(?:pre|post)-(?:upgrade|install|rollback)) hooks? failed'
      - 'failed (?P<phase>(?:pre|post)-install): '
    replaced_by: &causes
      [webhook-no-endpoints, webhook-unreachable, render-failed, kube-version, chart-not-found, chart-unavailable,
       chart-verification, api-removed,
       kind-unknown, ownership-conflict, field-conflict, permission-denied, record-unwritable, write-rejected, *refusal_causes]
    subject: *release
    message: The chart's {phase} hook failed or timed out.
    fix: &read_hook |
      Read the log of its Job's pod, fix the cause, delete the Job, and try again. This finds the Job:
      $ helm-reconcile doctor

  # Helm does not say that it was a hook when it uninstalls or rolls back.
  - <<: *short_cause
    id: hook-failed
    name: delete-hook-failed
    match:
      - '(?:Error|error\(s\)|with chart \S+): %{ERRORS}?(?:timed out waiting for the condition|pod %{NAME} failed)'
      - 'Error: context deadline exceeded'
      - '(?:pre|post(?P<late>))-delete \S+ failed: %{ERRORS}?%{TIMEOUT}(?P<removing>)'
      - '%{JOB_FAILED}'
      - 'resource (?:Job|Pod)/%{NAME}/%{NAME:job} not ready'
      - 'resource not ready, name: %{NAME:job}, kind: (?:Job|Pod)'
    context: [removal, release]
    when: {removing: any}
    ended_by: *uninstalled
    subject: *release
    message:
      - A delete hook of the chart has failed or timed out.
      - It is {job}.
      - '{!late}Helm has deleted nothing else, and the release stays uninstalling.'
      - '{late}Helm has deleted the release. If the chart has no post-delete hook, Helm timed out waiting for its objects to go.'
    fix:
      - |
        This shows why the hook's pod does not finish:
        $ helm-reconcile doctor
      - |
        {!late}Fix that, and finish the uninstall. Add --skip-hooks only if the hook's clean-up is not needed:
        $ helm-reconcile repair {release_id} --strategy uninstall

  - <<: *short_cause
    id: hook-failed
    name: unnamed-hook-failed
    match:
      - '%{JOB_FAILED}(?P<in_hook>)'
      - 'Error: (?:%{ERRORS}timed out waiting for the condition|%{ERRORS}?pod %{NAME} failed)(?P<in_hook>)'
      - 'Error: resource Job/%{NAME}/%{NAME:job} not ready(?P<in_hook>)'
      - 'Error: resource not ready, name: %{NAME:job}, kind: Job(?P<in_hook>)'
      - 'Error: timed out waiting for the condition'
    clues: ['Watching for changes to (?:Job|Pod) %{NAME:job} (?P<in_hook>)', 'jobs succeeded: 0(?P<in_hook>)']
    forget_at: ['%{HELM} ', 'beginning wait for ', 'jobs succeeded: [1-9]']
    context: [revision, release]
    when: {in_hook: any}
    ended_by: [*passed, *uninstalled]
    hidden_by: hook-failed
    subject: *release
    message: [A hook of the chart has failed or timed out., 'It is {job}.']
    fix: *read_hook

  - <<: *short_cause
    id: object-terminating
    name: uninstall-wait
    match: 'error\(s\): context deadline exceeded'
    context: [removal, release]
    when: {late: any}
    ended_by: *uninstalled
    hidden_by: object-terminating
    subject: *release
    message: Helm has deleted the release's objects, and some have not gone in time. Most often a finalizer holds them.
    fix: *doctor

  # The state of a release.

  - <<: *short_cause
    id: rollback-failed
    match:
      - '%{NOT_BACK}(?P<stayed>)'
      - 'release %{NAME:release} failed: ' # The rollback's own error, which comes last.
      - 'Rollback "%{NAME:release}" failed(?P<stayed>)'
    clues: '%{NOT_BACK}(?P<stayed>)'
    forget_at: ['%{HELM} ', '\nError: ']
    context: [revision, release]
    when: {stayed: any}
    ended_by: [*passed, Rollback was a success]
    subject: *release
    message: Helm could not roll the release back, so what the failed upgrade has changed may still be live.
    fix:
      - |
        This goes back to the last good revision. It shows a plan, and asks before it changes anything:
        $ helm-reconcile repair {release_id} --strategy rollback
      - *find_release

  - <<: *short_cause
    id: rollback-failed
    name: nothing-to-roll-back-to
    match: 'unable to find a previously successful release'
    subject: *release
    message: The upgrade has failed, and Helm has no good revision to go back to. What it has changed is still live.
    fix: |
      Fix the cause of the first error, and upgrade again. This looks for it in the cluster:
      $ helm-reconcile doctor

  - &row
    id: helm-pending
    name: pending-revision
    match:
      - &rows
        - '%{REVISION} %{STATE} %{CHART:chart}-%{VERSION:current}'
        - '%{LISTED} %{STATE} %{CHART:chart}-%{VERSION:current}'
        - '%{JSON_LISTED}%{STATE}", ?"chart": ?"%{CHART:chart}-%{VERSION:current}'
        - '\{ ?%{JSON_REVISION}%{STATE}", ?"chart": ?"%{CHART:chart}-%{VERSION:current}'
        - 'revision%{IS}(?P<revision>\d+)%{AND}status%{IS}%{STATE}%{AND}updated'
        - 'STATUS: %{STATE} REVISION: (?P<revision>\d+)'
      - '%{CHART:chart}-%{VERSION}:\S* in (?P<pending>pending-[a-z]+) state for (?:[5-9]|\d\d+) minutes(?P<logged>)'
    context: [revision, release, awaited]
    derive: row
    when: {pending: any}
    ended_by:
      - *upgraded
      - *next_revision
      - '%{LISTED} '
      - '%{JSON_LISTED}'
      - 'name%{IS}%{NAME:release}%{AND}namespace%{IS}%{NAME:release_ns}%{AND}revision'
      - 'rollback%{HELM_FLAGS}\x20%{NAME:release}(?:\x20\S+){0,5} Rollback was a success'
      - 'completed helm release \S+ \S+ %{CHART:chart}-%{VERSION} '
      - 'rollback succeeded(?P<logged>)'
    subject: ['{release_id}', 'chart {chart}']
    message:
      - The release is {pending}.
      - Its newest revision is {revision}.
      - Helm and Rancher do not touch it in that state. The text does not show whether Helm is still running.
    fix: &repair |
      This checks that Helm has stopped, shows a plan, and asks before it changes anything:
      $ helm-reconcile repair {release_id:}

  - <<: *short_cause
    id: helm-pending
    match:
      - 'another operation \(install(?:/upgrade/rollback\)(?: is in progress)?)?'
      - 'another operation (?:\(?(?:\.\.\.|…)\)? )?is in progress'
      - 'STATUS: pending-[a-z]+'
      - 'pending-(?:install|upgrade|rollback)[ ",;]+%{CHART:chart}-%{VERSION}' # A piece of a row.
    ended_by: [*passed, Rollback was a success, '(?:deployed|failed|superseded)[ ",;]+%{CHART:chart}-%{VERSION}']
    hidden_by: pending-revision
    subject: *release
    message: >-
      A release's newest revision is pending. The text does not show whether Helm is still running.
    fix: *repair

  - <<: *short_cause
    id: helm-no-deployed
    match: ['"%{NAME:release}" has no deployed releases', has no deployed releases]
    subject: *release
    message: >-
      Helm finds no revision to upgrade from. It says the same when it looks in the wrong namespace, and when the
      release's records were deleted.
    fix:
      - |
        This finds the release in any namespace, shows a plan, and asks before it changes anything:
        $ helm-reconcile repair {release}
      - *find_release
      - >-
        If there is no such release, run your Helm command again with `--install` and all your values. Helm then takes
        over the release's objects that are still there.

  - <<: *short_cause
    id: name-in-use
    match: '%{NAME_IN_USE}(?: that is still in use)?'
    hidden_by: [helm-uninstalling, job-meets-pending, job-meets-superseded]
    subject: *release
    message: Helm has records of a release with this name, often from a failed first try. So it does not install another.
    fix:
      - If the release works, keep it. Use `helm upgrade --install`, or import it into Terraform.
      - >-
        If it was never deployed and your tool can only install, run `repair` with the release's name
        and `--strategy forget`. Then install again.
      - $ helm-reconcile repair {release_id} --strategy forget
      - *find_release

  - <<: *short_cause
    id: helm-corrupt
    match:
      - 'release: already exists(?P<taken>)'
      - '(?:get: failed to decode data "sh\.helm\.release\.v1\.%{NAME:release}\.v\d+"|corrupted release record)(?P<unreadable>)'
    subject: *release
    message:
      - >-
        {taken}The record of the next revision already exists, and Helm did not see it. It is damaged, or has
        lost its labels. Two Helms that run at the same time give the same error.
      - '{unreadable}Helm cannot read one of its records of this release.'
    fix:
      - '{taken}If another Helm was running, try again when it has finished.'
      - |
        This checks the records:
        $ helm-reconcile doctor

  - <<: *short_cause
    id: helm-uninstalling
    name: uninstall-failed
    match: *not_deleted
    ended_by: *uninstalled
    hidden_by: uninstall-api-removed
    subject: *release
    message: Helm began to uninstall this release, and could not delete its objects. It says why only with --debug.
    fix: [*finish_uninstall, *uninstall]

  - <<: *short_cause
    id: helm-uninstalling
    name: uninstall-unfinished
    match: ['error occurred while uninstalling the release', 'uninstall: Failed to purge the release']
    ended_by: *uninstalled
    subject: *release
    message: Helm began to uninstall this release, and has not finished.
    fix: [*finish_uninstall, *uninstall, *find_release]

  - <<: *row
    id: helm-uninstalling
    name: helm-uninstalling
    match: *rows
    when: {uninstalling: any}
    message: Helm began to uninstall this release at revision {revision}, and has not finished.
    fix: *doctor

  - <<: *row
    id: helm-failed
    name: helm-failed
    severity: warning
    match: *rows
    when: {failed: any}
    message: The release's newest revision, {revision}, has failed. Its description in `helm history` says why.
    fix: *doctor

  - <<: *row
    id: rancher-skip-prerelease
    name: awaited-over-prerelease
    match: *rows
    when: {deployed: any, current_is: older}
    message: >-
      Harvester waits for {desired}, and revision {revision} is {current}. Rancher thinks that they are the same version, because SemVer ignores what follows the +. It will never upgrade this release.
    fix: &apply |
      Upgrade it yourself:
      $ helm-reconcile apply

  - <<: *row
    id: hidden-prerelease
    name: hidden-prerelease
    severity: warning
    match: *rows
    when: {deployed: any, hides_prerelease: any}
    hidden_by: rancher-skip-prerelease
    message: >-
      Revision {revision} is {current}, a prerelease that SemVer treats as the same version as its final build. Rancher
      will skip an upgrade to that build, and Harvester will wait for it forever.
    fix: |
      If an upgrade is waiting for it now:
      $ helm-reconcile apply

  # RKE2's and k3s's helm-controller, and Harvester's add-ons.

  - id: owner-uninstalled
    match:
      - 'Uninstalling (?:failed|deleted|null|unknown) (?:helm\S* )?chart(?P<failed>)'
      - '%{JOB_HELM} uninstall %{NAME:release}(?: --namespace %{NAME:release_ns})?'
      - '\+ echo Deleted(?P<failed>)'
      - 'uninstalled (?:Deleted )?\+ helm_v3 install (?P<failed>)'
    clues:
      - '(?:Uninstalling (?:failed|deleted|null|unknown) |STATUS=failed|LINE=\S*,failed|\+ \[\[ (?:failed =~|reinstall =)|to ''?failed''?\n)(?P<failed>)'
      - '(?:helm_update install|helm-install-)(?P<failed>)' # That Job uninstalls for no other reason.
      - '(?:Uninstalling helm\S* chart|helm_update delete|\[\[ delete = d)(?P<wanted>)' # The HelmChart was deleted.
      - '%{JOB_HELM} uninstall %{NAME:release}(?: --namespace %{NAME:release_ns})?'
    forget_at: 'helm_update '
    when: {failed: any}
    unless: {wanted: any}
    subject: '{release_id}'
    message: >-
      helm-controller's Job has found the release failed, and uninstalls it to install it again. That deletes its
      objects, claims and CRDs too. It does so after each failure.
    fix:
      - To stop that, set spec.failurePolicy to abort in the HelmChart, or in a HelmChartConfig of the same name.
      - |
        Then fix the error of the install that follows, and restore from a backup what was lost. This shows the release now:
        $ helm-reconcile doctor

  - &job
    id: helm-uninstalling
    name: job-meets-uninstall
    # An older script has no answer to these states, and goes on to `helm install`.
    match: ['LINE=\S*,uninstalling', '%{NAME_IN_USE}']
    context: [job, release]
    when: {job_found: uninstalling}
    ended_by: [Previous helm job was interrupted, *uninstalled]
    latest: true
    subject: '{release_id}'
    message: The release is uninstalling, so helm-controller's Job cannot install it.
    fix: [*finish_uninstall, *uninstall, *find_release]

  - <<: *job
    id: helm-pending
    name: job-meets-pending
    match: '%{NAME_IN_USE}'
    clues: 'LINE=\S*,(?P<pending>pending-[a-z]+)'
    forget_at: ['helm_update ', Previous helm job was interrupted]
    when: {pending: any}
    message: The release is {pending}, so helm-controller's Job cannot install it.
    fix: *repair

  - <<: *job
    id: helm-failed
    name: job-meets-superseded
    match: '%{NAME_IN_USE}'
    when: {job_found: superseded}
    message: The release's newest revision is superseded, and this version of helm-controller's Job cannot upgrade it.
    fix: &repair_named
      - |
        This shows a plan, and asks before it changes anything:
        $ helm-reconcile repair {release_id}
      - *find_release

  - id: owner-gave-up
    name: job-waits
    match: ['and failure policy is ''abort''', waiting for operator intervention]
    context: [release]
    clues: '%{JOB_HELM} (?:ls --all -f ''\^|status --namespace \S+ )%{NAME:release}'
    latest: true
    ended_by: *upgraded
    subject: '{release_id}'
    message: The release has failed. Under its failurePolicy, helm-controller's Job waits for a person.
    fix: *repair_named

  - id: owner-gave-up
    name: job-refuses
    match: ['Unknown failure policy ''', 'Helm v2 is EOL effective']
    latest: true
    message: helm-controller's Job does not accept the HelmChart's failurePolicy or helmVersion.
    fix: Correct that field in the HelmChart or its HelmChartConfig.

  - id: addon-failed
    match:
      - 'addon (?:deployment|disable) job (?P<job>helm-(?:install|delete)-%{NAME:addon}) failed'
      - 'exists and is now? owned by Addon %{NAME:addon}(?P<foreign>)'
      - AddonDeployFailed
      - '[Ss]tatus%{IS}''?True''?%{AND}[Tt]ype%{IS}OperationFailed|type%{IS}OperationFailed%{AND}status%{IS}''?True'
    ended_by: 'helm-install-%{NAME:addon}-\w+ 0/1 Completed'
    subject: '{addon}'
    message:
      - One of Harvester's add-ons has failed.
      - The log of the Job {job} has Helm's error.
      - '{foreign}A HelmChart with its name exists, and is not the add-on''s own.'
    fix: |
      This prints the command that shows the Job's log. Fix what the log names, then disable the add-on and enable it:
      $ helm-reconcile doctor

  # Flux.

  - id: owner-gave-up
    match:
      - '(?:%{REASON}MissingRollbackTarget|missing target release for rollback)(?P<no_target>)'
      - >-
        %{REASON}RetriesExceeded|Failed to (?:install|upgrade) after \d+ attempt\(s\)|(?:install|upgrade) retries
        exhausted|exceeded maximum retries: cannot remediate failed release
    clues: '(?:describe|get|reconcile) (?:hr|helmreleases?)(?:\x20(?:-n|--namespace)\x20\S+)?[\x20/]%{NAME:object}'
    forget_at: '%{PROMPT}(?:kubectl|flux) '
    context: [kubectl]
    subject: HelmRelease {object}
    message:
      - Flux has stopped trying to deploy a release.
      - '{no_target}It wants to roll back, and finds no good revision to go back to.'
    fix:
      - The HelmRelease's Released condition has Helm's error. Fix that first.
      - Then make Flux try again, with `flux reconcile helmrelease` and `--reset`.
      - $ flux -n {namespace} reconcile helmrelease {object} --reset

  # Fleet.

  - &bundle
    id: bundle-error
    match: 'ErrApplied\(\d+\) \[\w+ \S+'
    quote: true
    context: [bundle, row]
    ended_by: *bundle_passed
    replaced_by: &helm_causes
      [*causes, hook-failed, helm-pending, helm-no-deployed, name-in-use, helm-corrupt, uninstall-failed, uninstall-unfinished,
       uninstall-wait, known-helm-error]
    subject: &bundle_name ['{namespace}/{bundle}', '{bundle}']
    message: Fleet cannot apply a Bundle.
    fix: *doctor

  - <<: *bundle
    id: bundle-modified
    # What follows the object is its content, which may be a Secret's.
    match: 'Modified\(\d+\) \[\w+ [\w./-]+\](?:; (?P<object>[a-z][a-z0-9.]* [\w./:-]+) (?P<drift>modified|missing|extra|is not owned by us))?'
    quote: false
    replaced_by: []
    message:
      - The cluster differs from what a Fleet Bundle has deployed, so the Bundle is not ready.
      - 'The first difference is {object}: {drift}.'
    fix: |
      This lists the objects and fields, with the fix for each:
      $ helm-reconcile doctor

  - <<: *bundle
    id: bundle-not-ready
    severity: warning
    match: '(?P<state>NotReady|WaitApplied|OutOfSync|Pending)\(\d+\) \[Cluster [\w./-]+'
    quote: false
    when: {bundle: any}
    replaced_by: *helm_causes
    message: A Fleet Bundle is {state}. That is normal for some minutes of an upgrade.

  - id: fleet-agent-not-registered
    match: Failed to register agent
    quote: true
    ended_by: 'successfully registered with upstream|Starting [\w./-]+, Kind=\w+ controller'
    repeats: 3
    message: Fleet's agent cannot register with its controller, so it applies no Bundle.
    fix: *doctor

  # Rancher and Harvester.

  - id: rancher-index-stale
    match:
      - "specified version %{VERSION:desired} doesn't exist in the index"
      - '%{SYSTEM_CHART}: no chart version found for %{CHART}-%{VERSION:desired}'
      - '%{SYSTEM_CHART}(?: will try again in \d+ seconds)?: no chart name found'
    clues: '%{SYSTEM_CHART}: '
    reach: 0
    subject: '{release}'
    message: Rancher's chart index lacks {desired:this chart}, so Rancher cannot install it.
    fix: |
      This prints the command that makes Rancher read its catalog again:
      $ helm-reconcile doctor
      If that does not help, this needs no index:
      $ helm-reconcile apply

  - &operation
    id: rancher-operation-failed
    match: 'failed to install [\w.-]*, pod %{NAME:namespace}/%{NAME:operation} exited \d+'
    clues: '%{SYSTEM_CHART}: '
    reach: 0
    subject: '{release}'
    message: Rancher has tried to install or upgrade one of its charts, and its Helm failed.
    fix: |
      Helm's error is in the log of that pod, for as long as Rancher keeps it:
      $ kubectl -n {namespace} logs {operation} -c helm

  - <<: *operation
    name: operation-slow
    severity: warning
    match: 'pod %{NAME:namespace}/(?P<operation>helm-operation-\w+) failed, watch closed'
    hidden_by: rancher-operation-failed
    message: Rancher stopped watching its Helm after one minute. That Helm may have failed, or may have finished since.

  - id: managed-chart-not-ready
    match: 'managed chart %{NAME:chart} is not ready'
    subject: fleet-local/{chart}
    message: Harvester does not start an upgrade while a ManagedChart is not ready.
    fix: |
      The chart's Fleet Bundle says why it is not:
      $ helm-reconcile doctor

  - id: node-not-ready
    match: 'node %{NAME:node} is not ready, please wait'
    subject: node {node}
    message: Harvester does not start an upgrade while a node is not ready.
    fix: |
      See what the node reports:
      $ kubectl describe node {node}

  - id: upgrade-refused
    match: >-
      cannot proceed until previous upgrade "\S+" completes|there are degraded volumes|cluster \S+ status is \S+ please wait
      for it|addon \S+ is (?:en|dis)abled but still on status|please wait until all vmbackups are stopped|please suspend all
      backup/snapshot schedule|node \S+ is unschedulable, please wait|Node "\S+" will reach \S+ storage space|machine
      \S+ (?:is not running|has empty NodeRef)|nodes\(\d+\) and machines\(\d+\) do not match|node \S+ refers to machine|Following
      PVCs with (?:active )?single-replica|There are (?:non-live migratable|running) VMs (?:that|with)|There are VMs with
      pending volume|earliest expiring cert for default/kubernetes
    quote: true
    clues: '"validator\.harvesterhci\.io" denied the request(?P<refused>)'
    reach: 400
    when: {refused: any}
    message: One of Harvester's checks before an upgrade has failed. This is not about Helm.
    fix: Do what the message says, and start the upgrade again. The pre-check script in harvester/upgrade-helpers finds most of these at once.

  - id: upgrade-failed
    match: 'elemental upgrade failed with return code: \d+|\[ERROR\] Fail to get (?:\w+ |fleet-crd |rancher-webhook )+?version(?: from upgrade repo)?\.|Version checking failed\. Abort'
    hidden_by: upgrade-path
    message: Harvester's upgrade script has stopped with an error.
    fix: *doctor

  - id: drain-blocked
    match: "Cannot evict pod as it would violate the pod's disruption budget"
    clues: 'when evicting pods?[/ ]"%{NAME:pod}"(?: -n "%{NAME:namespace}")?'
    reach: 200
    ended_by: 'pod/%{NAME:pod} evicted'
    repeats: 3
    subject: '{pod_id}'
    message: A disruption budget does not allow a pod's eviction, so its node cannot be drained.
    fix:
      - |
        Find the budget that allows no disruption:
        $ kubectl -n {namespace} get poddisruptionbudgets
      - >-
        Do not delete it before you know why. Longhorn's protects a volume's last healthy replica,
        and KubeVirt's a VM that has not moved yet.

  - id: upgrade-path
    match:
      - >-
        (?P<rule>downgrading is prohibited|current version does not meet minimum upgrade requirement|upgrading
        from dev versions to non-dev versions is prohibited|cross-version upgrades from/to any prerelease
        version are prohibited)
    message: 'Harvester refuses this upgrade: {rule}.'
    fix: |
      This lists every rule that it breaks, and what to do instead:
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
      Rancher thinks that {current} and {desired} are the same version, because SemVer ignores what follows the +. It will
      never upgrade this release.
    fix: *apply

  - <<: *skip
    id: target-mismatch
    severity: warning
    when: {current_is: other}
    message: >-
      Rancher wants {desired}, and leaves {current} in place, which is a different build but not an older one.
      Harvester waits for one exact version.
    fix: &status |
      See which version is wanted, and what blocks it:
      $ helm-reconcile status

  - id: harvester-wait-helm-release
    match:
      - 'wait helm release %{NAME:release_ns} %{NAME:release} (?P<awaited>\w\S*) \S+ deployed'
      - 'Wait for Rancher dependencies helm releases'
    ended_by: '%{HARVESTER_MOVED_ON}'
    repeats: 1 # The script prints it only once.
    hidden_by: [rancher-skip-prerelease, helm-pending, rancher-index-stale, rancher-operation-failed]
    subject: '{release_id}'
    message: >-
      The log ends with Harvester waiting for {awaited:Rancher's releases} to be deployed, and that
      wait has no timeout. If minutes have passed, Rancher has skipped the release, a revision is
      pending, or the upgrade failed; this line does not say which.
    fix:
      - *status
      - Rancher logs that it skips a release only when it runs with --debug=true.

  - id: harvester-wait-rollout
    match: 'wait rollout -n %{NAME:namespace} [a-z]+ %{NAME:workload}'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'successfully rolled out|roll(?:ing update| out) complete']
    repeats: 1
    hidden_by: rollout-of-absent-workload
    subject: '{namespace}/{workload}'
    message: The log ends with Harvester waiting for a workload to roll out. It does not say why that takes so long.
    fix: *doctor

  - id: harvester-wait-rollout
    name: rollout-of-absent-workload
    match: '\(NotFound\): (?:deployment|statefulset|daemonset)s\.apps "(?P<workload>fleet-agent(?P<agent>)|%{NAME})" not found'
    clues: '(?:Wait for Rancher dependencies rollout|wait rollout -n %{NAME:namespace} )(?P<awaited>)'
    forget_at: '%{HARVESTER_MOVED_ON}'
    when: {awaited: any}
    ended_by: ['%{HARVESTER_MOVED_ON}', '"%{NAME:workload}" successfully rolled out']
    subject: ['{namespace}/{workload}', '{workload}']
    message:
      - Harvester waits for a workload to roll out, and that workload does not exist.
      - "{agent}Fleet's controller makes the agent, and makes it again after an upgrade. That may take some minutes."
    fix:
      - |
        {agent}If the agent does not come back, the controller's log says why:
        $ kubectl -n cattle-fleet-system logs deployment/fleet-controller --all-containers
      - *doctor

  - &managed_chart
    id: harvester-wait-managed-chart
    match: 'Current state: (?P<state>Modified|ErrApplied),'
    clues: 'Waiting for ManagedChart %{NAME:namespace}/%{NAME:chart} from'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'Current state: (?:null|WaitApplied|NotReady|OutOfSync),']
    repeats: 3
    latest: true
    subject: '{namespace}/{chart}'
    message: Harvester is waiting for a ManagedChart that Fleet reports as {state:having nothing to do}.
    fix:
      - |
        The chart's Fleet Bundle says why:
        $ helm-reconcile doctor
      - |
        If an aborted upgrade has left the chart paused:
        $ kubectl -n {namespace} patch managedchart {chart} --type merge -p {"spec":{"paused":false}}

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
    message: Harvester is waiting for its cluster to be provisioned.
    fix:
      - In phase {unsettled}, look for a Machine that has no node, and for certificates that are due for rotation.
      - In phase {settled}, the cluster is most often paused, so that its generation does not change.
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
      Harvester is waiting for Longhorn's new instance manager on a node. A witness node never
      gets one, and older upgrade scripts wait for it anyway.
    fix: |
      See whether it is a witness. If not, see why its instance manager does not run:
      $ kubectl get node {node} --show-labels
      $ kubectl -n longhorn-system get instancemanagers -l longhorn.io/node={node}

  - id: harvester-wait-plan
    match: 'Waiting for plan %{NAME:plan} to complete'
    ended_by: ['%{HARVESTER_MOVED_ON}', 'Plan %{NAME:plan} completes']
    repeats: 3
    subject: '{plan}'
    message: Harvester is waiting for a plan that runs on each node. In an air gap, its image is often missing.
    fix: |
      Look at the plan's pods:
      $ kubectl -n cattle-system get pods -l upgrade.cattle.io/plan={plan}

  - id: harvester-wait-kubevirt
    match: 'KubeVirt current version: (?:null|%{VERSION:current}), target version: %{VERSION:desired}'
    ended_by: '%{HARVESTER_MOVED_ON}'
    repeats: 3
    latest: true
    message: Harvester is waiting for KubeVirt to be Deployed at {desired}. It reports {current:no version}.
    fix: |
      See what its operator reports:
      $ kubectl -n harvester-system describe kubevirt kubevirt

  - id: harvester-wait
    name: harvester-wait-vms
    match: 'Waiting for VM live-migration or shutdown'
    ended_by: have been live-migrated or shutdown
    repeats: 24
    message: Harvester is waiting for the VMs to leave a node. This is not about Helm.
    fix: |
      Find the VMs that are still on that node, and shut down those that cannot migrate:
      $ kubectl get virtualmachineinstances -A -o wide

  - id: harvester-wait
    match:
      - >-
        (?P<wait>Waiting for longhorn-manager to be upgraded|Wait for Rancher to be upgraded|Waiting for clusterrepo
        %{NAME} (?:catalog index update|to exist|to have a downloadTime)|waiting for fleet-agent creation
        timestamp|Try to bring up the upgrade repo VM)
      - '(?P<wait>fleet-agent (?:is old|pod is not found)|condition Imported is not (?:found|updated))'
      - '(?P<wait>Wait for upgrade repo ready|Upgrade repo (?:deployment is not ready|resource not found) yet)'
    ended_by: # Not HARVESTER_MOVED_ON, which has two of these very lines.
      - 'catalog index updated|end with new timestamp|Wait for Rancher dep|Checking instance-manager'
      - 'fleet-agent is new|cluster\.fleet local is Imported|Upgrade repo (?:deployment is ready|VM is running)'
      - 'Detected upgrade repo type|harvester: v\d' # The release file, which comes from that repo.
      - 'Skip waiting instance-manager|Waiting for (?:ManagedChart|LH settling) |Creating plan |Upgrading [A-Z]|upgrade addon '
    repeats: 24
    latest: true
    message: The log ends with Harvester repeating one wait. It does not say why that takes so long.
    fix: *doctor

  # Where nothing says more.

  - id: workload-not-ready
    severity: warning
    match:
      - '(?P<kind>Deployment|StatefulSet|DaemonSet|ReplicaSet|Pod) is not ready: (?P<workload>%{NAME}/%{NAME})'
      - '(?P<kind>[Jj]ob) is (?:failed|not completed): (?P<workload>%{NAME}/%{NAME})'
      - '(?P<kind>Service) does not have (?:cluster|load balancer ingress) IP address: (?P<workload>%{NAME}/%{NAME})'
      - 'resource not ready, name: %{NAME:workload}, kind: %{WORD:kind}'
      - 'resource %{WORD:kind}/(?P<workload>%{NAME}/%{NAME}) not ready'
      - '(?P<kind>Deployment|StatefulSet|DaemonSet) does not have enough [Pp]ods \w+" namespace=\S+ name=%{NAME:workload}'
    context: [revision, release]
    ended_by: ['has been upgraded|STATUS: deployed|wait for resources succeeded', *next_revision]
    latest: true
    hidden_by: &pod_causes
      [image-pull, crash-loop, container-config, runs-as-root, sandbox-failed, pod-unschedulable,
       pod-not-created, pvc-unbound, mount-failed, hook-failed]
    subject: '{kind} {workload}'
    message: Helm is waiting for a workload, or has run out of time doing so. The cause is in its pods, and not in this text.
    fix: *doctor

  - <<: *short_cause
    id: workload-not-ready
    name: helm-timeout
    severity: warning
    match:
      - '(?:%{HELM_FAILED}|original \w+ error: )%{TIMEOUT}'
      - '(?:\n|Error: )timed out waiting for the condition' # kubectl writes "error".
      - '(?:Installing it now\. Error|being set): %{TIMEOUT}'
    ended_by: [*passed, *uninstalled]
    hidden_by: [*pod_causes, workload-not-ready, object-terminating]
    subject: *release
    message: &timed_out Helm has run out of time, most often because a pod did not become ready. The text does not say which.
    fix: *doctor

  - <<: *short_cause
    id: workload-not-ready
    name: command-timeout
    severity: warning
    match: 'Error: (?:client rate limiter Wait returned an error|context deadline exceeded)' # Any Go program says so.
    when: {command: any}
    hidden_by: [*pod_causes, workload-not-ready, object-terminating]
    subject: *release
    message: *timed_out
    fix: *doctor

  - <<: *helm_cause
    id: helm-error
    name: known-helm-error
    severity: warning
    match:
      - '[Kk]ubernetes cluster unreachable(?P<unreachable>)'
      - '(?:no [A-Z]\w+ with the name "\S+" found|original object \w+ with the name "\S+" not found)(?P<stray>)'
      - '(?:\n|(?:Error|FAILED|not loaded: \S+): )release: not found(?P<absent>)' # Controllers log it before each install.
      - '(?:release has no \d+ version|no revision for release "|the release named "\S+ is already deleted)(?P<absent>)'
      - '(?:could not get (?:server version from Kubernetes|Kubernetes discovery client)|unable to generate config for kubernetes client)(?P<unreachable>)'
      - '(?:FAILED: context canceled|Release %{NAME} has been cancelled)(?P<cancelled>)'
      - '(?:error occurred while cleaning up resources|unable to cleanup resources)(?P<unclean>)'
      - >-
        (?:cannot load (?:Chart|values|requirements)\.(?:yaml|lock)|Chart\.yaml file is missing|validation: chart\.metadata|error
        unpacking subchart|does not appear to be a (?:valid chart file|gzipped archive)|expected a gzipped archive|chart
        (?:illegally|contains illegally)|no files in chart archive|chart yaml not in base|decompressed chart|unable to
        (?:detect chart|load chart archive)|(?:invalid chart apiV|unsupported chart v)ersion|charts are not installable)(?P<damaged>)
      - >-
        (?:failed parsing --set|(?:Error|FAILED): failed to parse \S+ (?:error|cannot)|invalid release name, must match|[Rr]elease name is
        invalid|cannot set --(?:generate-name|name-template) and|must either provide a name or|expected at most two arguments,
        unexp|contains system reserved label name|iding Kubernetes secrets requires|could not convert revision to|invalid release
        revision|invalid cascade value|[Ii]nvalid dry-run flag|invalid operation: cannot use|forceConflicts enabled when|invalid/unknown
        release server-side|unknown (?:wait|post-render) strategy|invalid chart URL format)(?P<usage>)
    ended_by: [*passed, 'Installing helm\S* chart(?P<absent>)']
    message:
      - '{unreachable}Helm cannot reach the cluster.'
      - "{stray}An object is in the cluster, and not in the revision that Helm starts from. An unfinished attempt leaves this state."
      - '{absent}Helm does not find that release or revision.'
      - '{cancelled}Helm was stopped by a signal, as when a pipeline is cancelled or times out.'
      - '{unclean}Helm has failed, and then could not delete the objects that it had made.'
      - '{damaged}Helm cannot load this chart.'
      - '{usage}Helm does not accept its command line or a values file. It has changed nothing.'
    fix:
      - '{unreachable}Check KUBECONFIG. On an RKE2 or Harvester node it is /etc/rancher/rke2/rke2.yaml, which only root can read.'
      - >-
        {absent}Check the name, the namespace and the revision. If the release's records were deleted,
        `helm upgrade --install` with all your values takes over its objects.
      - '{damaged}Check that the path is a whole chart, and download it again. `helm lint` shows what is wrong in it.'
      - '{usage}Correct what Helm names.'
      - '$ helm-reconcile repair {release_id}{stray}'
      - |
        {!usage}{!damaged}See what the cluster says now:
        $ helm-reconcile doctor

  - &helm_error
    <<: *helm_cause
    id: helm-error
    severity: warning
    # The first words tell one error from another.
    match: '%{HELM_FAILED}(?:%{TIMEOUT:timeout}|(?P<start>\S+(?:\x20\S+){0,3}))'
    unless: {timeout: any}
    replaced_by: [*helm_causes, workload-not-ready]
    hidden_by: [apiservice-awaited, apiservice-needed, rollback-failed]
    message: Helm has failed with an error that helm-reconcile does not know.
    fix: |
      Fix what it names, and run Helm again. This shows the state of the release:
      $ helm-reconcile doctor

  - <<: *helm_error
    name: helm-command-error
    match: '\nError: (?:(?P<named>%{HELM_FAILED}|%{TIMEOUT})|(?P<start>\S+(?:\x20\S+){0,3}))'
    when: {command: any}
    unless: {named: any}
