# What the programs around a release can print, from their sources, and what `explain` makes of each.
# The format strings are filled in with made-up names. The labels are model-labelled.
#
#   gives   The ids, in order, for each of `errors`.
#   none    Why these get no finding. Where `after` is Helm's, they get only the quote of `helm-error`.
#   after   What the program writes before each. The test also cuts that off, unless `needs_it` is true.
#
# Helm 3.19 and 4.2: pkg/action, kube, storage, engine, downloader, repo, getter, cli/values, the chart
# loader, and the four commands. Kubernetes 1.34. klipper-helm's `entry`. Harvester's add-on controller.

# Helm, before it changes anything.

- gives: helm-error
  after: &upgrade 'Error: UPGRADE FAILED: '
  errors:
    # The command line and the values.
    - 'release name is invalid: My_App'
    - 'prepareRollback: Release name is invalid: My_App'
    - 'release name check failed: release name "My_App": invalid release name, must match regex ^[a-z0-9]$'
    - cannot set --generate-name and also specify a name
    - cannot set --name-template and also specify a name
    - must either provide a name or specify --generate-name
    - 'expected at most two arguments, unexpected arguments: c'
    - 'user supplied labels contains system reserved label name. System labels: [name owner]'
    - Hiding Kubernetes secrets requires a dry-run mode
    - 'Invalid dry-run flag. Flag must one of the following: false, true, none, client, server'
    - 'could not convert revision to a number: strconv.Atoi: parsing "x": invalid syntax'
    - invalid release revision
    - invalid cascade value (all). Must be "background", "foreground", or "orphan"
    - 'invalid client update option(s): forceConflicts enabled when serverSideApply disabled'
    - 'invalid operation: cannot use force conflicts and force replace together'
    - 'invalid operation: cannot use server-side apply and force replace together'
    - 'invalid/unknown release server-side apply method: maybe'
    - "unknown post-render strategy: 'x'"
    - 'failed to get waiter: unknown wait strategy (sx)'
    - 'invalid chart URL format: ::'
    - 'failed parsing --set data: key "a" has no value'
    - 'failed parsing --set-json data a={'
    - 'failed parsing --set-file data: open a: no such file or directory'
    # The chart's files.
    - Chart.yaml file is missing
    - 'cannot load Chart.yaml: error converting YAML to JSON'
    - 'cannot load values.yaml: error reading yaml document'
    - 'cannot load requirements.lock: error unmarshaling JSON'
    - 'validation: chart.metadata.version is required'
    - 'error unpacking subchart db in shop: Chart.yaml file is missing'
    - "file 'shop.tgz' does not appear to be a gzipped archive; got 'text/html'"
    - "file 'shop.tgz' does not appear to be a valid chart file (details: EOF)"
    - "file 'shop.yaml' seems to be a YAML file, but expected a gzipped archive"
    - chart illegally contains absolute paths
    - chart illegally references parent directory
    - chart contains illegally named files
    - chart yaml not in base directory
    - no files in chart archive
    - decompressed chart file "a" is larger than the maximum file size 5242880
    - 'unable to detect chart at shop/Chart.yaml: no such file'
    - 'unable to load chart archive: EOF'
    - invalid chart apiVersion
    - unsupported chart version
    - library charts are not installable
    # The cluster and the history.
    - 'Kubernetes cluster unreachable: Get "https://192.0.2.1:6443/version": i/o timeout'
    - 'cluster reachability check failed: kubernetes cluster unreachable: Unauthorized'
    - 'could not get server version from Kubernetes: EOF'
    - 'could not get Kubernetes discovery client: no config'
    - 'unable to generate config for kubernetes client: no config'
    - 'release: not found'
    - 'uninstall: Release not loaded: shop: release: not found'
    - release has no 7 version
    - no revision for release "shop"
    - the release named "shop" is already deleted
    - no ConfigMap with the name "a" found
    - original object ConfigMap with the name "a" not found
    - 'an error occurred while cleaning up resources. original upgrade error: EOF: unable to cleanup resources: EOF'

- gives: helm-error
  after: *upgrade
  needs_it: true
  errors: [context canceled, 'failed to parse values.yaml: error converting YAML to JSON: yaml: line 2']

- gives: chart-not-found
  after: &install 'Error: INSTALLATION FAILED: '
  errors:
    - "chart \"shop\" matching 9.0.0 not found in stable index. (try 'helm repo update'): no chart name found"
    - "chart \"shop\" matching  not found in stable index. (try 'helm repo update'): no chart name found"
    - chart "shop" version "9.0.0" not found in https://charts.example.test repository
    - chart "shop" has no downloadable URLs
    - "no cached repo found. (try 'helm repo update'): open stable-index.yaml: no such file"
    - 'non-absolute URLs should be in form of repo_name/path_to_chart, got: shop'
    - no URL found for repository stable
    - could not find a repo containing the given URL
    - 'Unable to locate any tags in provided repository: oci://registry.example.test/shop'

- {gives: chart-not-found, after: *install, needs_it: true, errors: [path "./shop" not found, repo stable not found]}

- gives: chart-unavailable
  after: *install
  needs_it: true
  errors:
    - 'looks like "https://charts.example.test" is not a valid chart repository or cannot be reached: EOF'
    - 'failed to fetch https://charts.example.test/shop-1.0.0.tgz : 403 Forbidden'
    - 'could not find protocol handler for: s3'

- gives: chart-verification
  after: *install
  errors:
    - failed to fetch provenance "https://charts.example.test/shop-1.0.0.tgz.prov"
    - 'could not load provenance file shop.tgz.prov: no such file'
    - 'failed to read provenance file: EOF'
    - 'failed to load keyring: open pubring.gpg: no such file'
    - unpacked charts cannot be verified
    - 'chart reference digest mismatch: sha256:0a is not sha256:0b'

- gives: render-failed
  after: *upgrade
  errors:
    - 'parse error at (shop/templates/a.yaml:3): function "x" not defined'
    - 'parse error in (shop/templates/a.yaml): unexpected EOF'
    - 'execution error at (shop/templates/a.yaml:3:4): set a password'
    - 'execution error in (shop/templates/a.yaml): no'
    - 'rendering template failed: runtime error'
    - 'rendering template has a nested reference name: shop.labels: unable to execute template'
    - 'error during tpl function execution for "{{": cannot parse template'
    - 'error while running post render on files: exit status 1'
    - 'error while parsing post rendered output: error parsing YAML'
    - 'error merging manifests: writing merged docs: EOF'
    - 'An error occurred while checking for chart dependencies. You may need to run `helm dependency build` to fetch missing dependencies: found in Chart.yaml, but missing in charts/ directory: db'
    - 'chart dependencies processing failed: type mismatch'
    - 'unable to build kubernetes objects from release manifest: error validating "": error validating data: kind not set'
    - metadata.name and metadata.generateName cannot both be set
    - 'failed to install CRD crds/a.yaml: file is empty'
    - 'failed to install CRD crds/a.yaml: resources are empty'

- gives: kube-version
  after: *upgrade
  errors: ['chart requires kubeVersion: >=1.35.0 which is incompatible with Kubernetes v1.34.3']

- gives: apiservice-unavailable
  after: *upgrade
  needs_it: true
  errors: ['could not get apiVersions from Kubernetes: unable to retrieve the complete list of server APIs: a.test/v1: no']

- gives: api-removed
  after: *upgrade
  errors:
    - current release manifest contains removed kubernetes api(s) for this kubernetes version
    - 'unable to build kubernetes objects from current release manifest: unable to recognize "": no matches for kind "A" in version "a/v1"'
    - 'unable to build kubernetes objects for delete: resource mapping not found for name: "a"'

- gives: kind-unknown
  after: *upgrade
  errors:
    - 'unable to build kubernetes objects from new release manifest: resource mapping not found for name: "a": no matches for kind "A" in version "a/v1"'
    - 'unable to build kubernetes object for pre-upgrade hook shop/a.yaml: resource mapping not found for name: "a": no matches for kind "A" in version "a/v1"'
    - 'unable to build kubernetes object for deleting hook shop/a.yaml: unable to recognize "": no matches for kind "A" in version "a/v1"'

- gives: ownership-conflict
  after: *install
  errors:
    - 'Unable to continue with install: Secret "a" in namespace "web" exists and cannot be imported into the current release: invalid ownership metadata; label validation error: missing key "app.kubernetes.io/managed-by": must be set to "Helm"'
    - 'unable to continue with update: Secret "a" in namespace "web" exists and cannot be imported into the current release'
    - 'Secret "a" in namespace "web" cannot be owned: invalid ownership metadata; annotation validation error: key "meta.helm.sh/release-name" must equal "a": current value is "b"'
    - rendered manifests contain a resource that already exists

- gives: helm-pending
  after: *upgrade
  errors: [another operation (install/upgrade/rollback) is in progress, another operation (...) is in progress]

- {gives: helm-no-deployed, after: *upgrade, errors: ['"shop" has no deployed releases', shop has no deployed releases]}

- gives: name-in-use
  after: *install
  errors: [cannot re-use a name that is still in use, 'release name check failed: cannot reuse a name that is still in use']

# Helm's records.

- gives: helm-corrupt
  after: *upgrade
  errors:
    - 'release: already exists'
    - 'get: failed to decode data "sh.helm.release.v1.shop.v3": illegal base64 data'
    - 'corrupted release record. You must manually delete the resources: YAML'

- gives: record-too-large
  after: *upgrade
  errors: ['create: failed to create: Secret "sh.helm.release.v1.a.v2" is invalid: data: Too long: may not be more than 1048576 bytes']

- gives: record-unwritable
  after: *upgrade
  errors: ['update: failed to update: admission webhook "a.test" denied the request: no']

- gives: permission-denied
  after: *upgrade
  errors:
    - 'query: failed to query with labels: secrets is forbidden: User "ci" cannot list resource "secrets"'
    - 'list: failed to list: secrets is forbidden: User "ci" cannot list resource "secrets"'
    - 'get: failed to get "sh.helm.release.v1.a.v1": secrets "a" is forbidden: User "ci" cannot get resource "secrets"'
    - 'could not get information about the resource Role "a" in namespace "web": roles "a" is forbidden: User "ci" cannot get resource "roles"'
    - 'failed to install CRD crds/a.yaml: customresourcedefinitions is forbidden: User "ci" cannot create resource "customresourcedefinitions"'
    - 'failed to delete resource namespace=web, name=a, kind=Role: roles "a" is forbidden: User "ci" cannot delete resource "roles"'

# Helm's writes. What follows Helm's words is the API server's.

- gives: write-rejected
  after: *upgrade
  errors:
    - 'failed to create resource: Service "a" is invalid: spec.ports: Required value'
    - 'cannot patch "a" with kind Service: Service "a" is invalid: spec.ports[0].nodePort: Forbidden: may not be used when `type` is ''ClusterIP'''
    - 'failed to replace object: Service "a" is invalid: spec.ports[0].nodePort: Invalid value: 80: provided port is not in the valid range. The range of valid ports is 30000-32767'
    - 'server-side apply failed for object web/a /v1, Kind=Service: Service "a" is invalid: spec.clusterIPs: Invalid value: ["192.0.2.1"]: failed to allocate IP 192.0.2.1: the provided network does not match the current range'
    - 'failed to create resource: Internal error occurred: failed to allocate a serviceIP: range is full'
    - 'failed to create resource: Internal error occurred: failed to allocate a nodePort: range is full'
    - 'failed to create resource: persistentvolumeclaims "a" is forbidden: exceeded quota: small, requested: requests.storage=9Gi'

- gives: address-taken
  after: *upgrade
  errors:
    - 'failed to create resource: Service "a" is invalid: spec.clusterIPs: Invalid value: []string{"192.0.2.1"}: failed to allocate IP 192.0.2.1: provided IP is already allocated'
    - 'Service "a" is invalid: spec.clusterIP: Invalid value: "192.0.2.1": provided IP is already allocated'
    - 'Service "a" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated'
    - 'Internal error occurred: failed to allocate requested HealthCheck NodePort 30080: provided port is already allocated'
    - provided port is already allocated

- gives: claim-resize
  after: *upgrade
  errors:
    - 'cannot patch "a" with kind PersistentVolumeClaim: PersistentVolumeClaim "a" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than previous value'
    - 'PersistentVolumeClaim "a" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than status.capacity'
    - 'cannot patch "a" with kind PersistentVolumeClaim: persistentvolumeclaims "a" is forbidden: only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize'
    - 'persistentvolumeclaims "a" is forbidden: only dynamically provisioned pvc can be resized'
    - 'persistentvolumeclaims "a" is forbidden: Only bound persistent volume claims can be expanded'
    - field can not be less than previous value

- gives: field-immutable
  after: *upgrade
  errors:
    - 'PersistentVolumeClaim "a" is invalid: spec: Forbidden: spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims'
    - 'PersistentVolumeClaim "a" is invalid: volumeMode: Invalid value: "Block": field is immutable'
    - 'StatefulSet.apps "a" is invalid: spec: Forbidden: updates to statefulset spec for fields other than ''replicas'' are forbidden'
    - 'Service "a" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set'
    - 'failed to replace object: Service "a" is invalid: spec.clusterIP: Invalid value: "": field is immutable'

- gives: field-conflict
  after: *upgrade
  errors: ['conflict occurred while applying object web/a apps/v1, Kind=Deployment: Apply failed with 1 conflict: conflict with "kubectl": .spec.replicas']

- {gives: duplicate-list-key, after: *upgrade, errors: ['failed to create patch: The order in patch list: [map[name:A]]']}

- gives: webhook-no-endpoints
  after: *upgrade
  errors:
    - 'Internal error occurred: failed calling webhook "a.test": failed to call webhook: Post "https://a.b.svc:443/v?timeout=10s": no endpoints available for service "a"'
    - 'failed calling webhook "a.test": failed to call webhook: Post "https://a.b.svc:443/v?timeout=10s": service "a" not found'
    - 'failed calling webhook "a.test": ... no endpoints available for service'
    - 'Post "https://a.b.svc:443/v?timeout=10s": no endpoints available for service "a"'

- gives: webhook-unreachable
  after: *upgrade
  errors:
    - 'failed calling webhook "a.test": failed to call webhook: Post "https://a.b.svc:443/v?timeout=10s": context deadline exceeded'

- gives: object-terminating
  after: *install
  errors:
    - 'failed to create resource: widgets.example.test "a" is forbidden: create not allowed while custom resource definition is terminating'
    - 'object is being deleted: customresourcedefinitions.apiextensions.k8s.io "widgets.example.test" already exists'
    - "uninstallation completed with 1 error(s): resource CustomResourceDefinition//widgets.example.test still exists. status: Terminating, message: Resource scheduled for deletion\ncontext deadline exceeded"
    - 'uninstallation completed with 1 error(s): context deadline exceeded'

# Helm's hooks and waits.

- gives: hook-failed
  after: *upgrade
  errors:
    - "pre-upgrade hooks failed: 1 error occurred:\n\t* timed out waiting for the condition"
    - "post-upgrade hooks failed: 1 error occurred:\n\t* job migrate failed: BackoffLimitExceeded"
    - 'failed pre-install: pod check failed'
    - 'failed post-install: failed to deploy migrate'
    - 'job migrate failed: DeadlineExceeded'
    - 'job failed: BackoffLimitExceeded'

- gives: hook-failed
  after: "$ helm uninstall shop -n web\n"
  errors:
    - "Error: 1 error occurred:\n\t* timed out waiting for the condition"
    - "Error: 1 error occurred:\n\t* job tidy failed: BackoffLimitExceeded"
    - "Error: 1 error occurred:\n\t* pod tidy failed"
    - "Error: resource Job/web/tidy not ready. status: InProgress, message: Job in progress\ncontext deadline exceeded"
    - "Error: uninstallation completed with 1 error(s): 1 error occurred:\n\t* timed out waiting for the condition"
    - 'Error: uninstallation completed with 1 error(s): timed out waiting for the condition'
    - |
      uninstall.go:102: [debug] uninstall: Deleting shop
      client.go:712: [debug] Watching for changes to Job tidy with timeout of 5m0s
      Error: timed out waiting for the condition
    - |
      client.go:712: [debug] Watching for changes to Job tidy with timeout of 5m0s
      client.go:779: [debug] tidy: Jobs active: 1, jobs failed: 0, jobs succeeded: 0
      Error: timed out waiting for the condition
    - 'Helm uninstall failed for release web/shop.v2 with chart shop@1.0.0: timed out waiting for the condition'

- gives: hook-failed
  after: "$ helm delete shop\n"
  needs_it: true
  errors: ['Error: timed out waiting for the condition']

- gives: hook-left-over
  after: *upgrade
  errors: ['warning: Hook pre-upgrade shop/a.yaml failed: jobs.batch "migrate" already exists']

- gives: workload-not-ready
  after: *upgrade
  errors:
    - timed out waiting for the condition
    - 'release shop failed: context deadline exceeded'
    - 'release shop failed, and has been rolled back due to atomic being set: context deadline exceeded'
    - 'release shop failed, and has been uninstalled due to atomic being set: timed out waiting for the condition'
    - 'release shop failed, and has been rolled back due to rollback-on-failure being set: resource Deployment/web/a not ready. status: InProgress'
    - 'resource Deployment/web/a not ready. status: Failed, message: Progress deadline exceeded'
    - 'job is failed: web/migrate'
    - 'Pod is not ready: web/a'
    - 'Service does not have load balancer ingress IP address: web/a'

- gives: workload-not-ready
  after: "Release \"shop\" does not exist. Installing it now.\n"
  needs_it: true
  errors: ['Error: timed out waiting for the condition', 'Error: context deadline exceeded']

- gives: workload-not-ready
  after: "$ helm rollback shop 1 --wait\nError: "
  needs_it: true
  errors: [context deadline exceeded, 'client rate limiter Wait returned an error: context deadline exceeded']

- {gives: pvc-unbound, after: *upgrade, errors: ['resource PersistentVolumeClaim/web/a not ready. status: InProgress']}

# What Helm does after a failure.

- gives: rollback-failed workload-not-ready
  after: *upgrade
  errors:
    - 'an error occurred while rolling back the release. original upgrade error: context deadline exceeded: release shop failed: context deadline exceeded'
    - 'an error occurred while finding last successful release. original upgrade error: timed out waiting for the condition: EOF'
    - 'unable to find a previously successful release when attempting to rollback. original upgrade error: context deadline exceeded'

- gives: claim-resize rollback-failed
  after: *upgrade
  errors:
    - 'an error occurred while rolling back the release. original upgrade error: EOF: cannot patch "a" with kind PersistentVolumeClaim: PersistentVolumeClaim "a" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than previous value'

- gives: rollback-failed
  after: *upgrade
  errors: [an error occurred while rolling back the release, 'Rollback "shop" failed: EOF']

- gives: helm-uninstalling
  after: *install
  errors:
    - 'an error occurred while uninstalling the release. original install error: EOF: failed to delete release: shop'
    - 'failed to delete release: shop'
    - 'uninstallation completed with 1 error(s): uninstall: Failed to purge the release: EOF'

- none: It only wraps another error, which decides. These have one that says nothing.
  after: *upgrade
  errors:
    - 'failed reloading chart after repo update: EOF'
    - 'failed to rebuild old values: EOF'
    - 'failed to refresh resource information: EOF'
    - 'failed to refresh object after replace: EOF'
    - 'unable to get data for current object web/a: EOF'
    - 'failed to get object web/a /v1, Kind=Secret: EOF'
    - 'failed to upgrade managed fields for object web/a /v1, Kind=Secret: EOF'
    - 'failed to patch object to upgrade CSA field manager web/a /v1, Kind=Secret: EOF'
    - 'unable to recreate pods for object web/a because an error occurred: EOF'
    - 'unable to set metadata visitor from target release: EOF'
    - 'failed to get pod list with options: {} with error: EOF'
    - 'failed to stream pod logs for pod: a, container: b'
    - 'failed to list pods: EOF'
    - 'encountered 2 deletion errors. First is: EOF'
    - 'failed to read chart archive: EOF'

- none: It is rare, and Helm's own words say all that is known.
  after: *upgrade
  errors:
    - no objects visited
    - unknown driver "file"
    - 'unable to instantiate SQL driver: EOF'
    - server-side apply not available on the server
    - "can't create TLS config for client: no such file"
    - 'unable to parse getter URL: bad'
    - 'failed to make chart URL absolute: bad'
    - 'invalid label value: "a b": no'
    - "invalid service 'a': Service is defined without a selector"
    - 'invalid label selector: no'
    - 'invalid digest length: 3'
    - chart must be a tgz file
    - 'unable to parse metadata.namespace from kubernetes manifest for output logs hook a.yaml: EOF'

- none: Only a fault in Helm, or in a program that uses it as a library, gives it.
  after: *upgrade
  errors:
    - no chart provided
    - no release provided
    - missing registry client
    - content cache must be set
    - 'release: invalid key'
    - 'unsupported release type: int'
    - 'create: failed to encode release "a": EOF'
    - 'serializing current configuration: EOF'
    - 'failed to encode object web/a /v1, Kind=Secret: EOF'
    - 'unable to create patch metadata from object: EOF'
    - 'precondition failed: at least one field was changed: apiVersion, kind or name'
    - expected a to be a *batch.Job, got int
    - selector for int not implemented
    - 'Secret "a" in namespace "web" labels could not be updated: EOF'
    - 'unable to get waiter: wait strategy not set'

# The kubelet's reasons for a container that waits, and its words for them.

- gives: image-pull
  after: &reason 'State: Waiting Reason: '
  needs_it: true
  errors: [ErrImagePull, ImagePullBackOff, ErrImageNeverPull, InvalidImageName, ImageInspectError, RegistryUnavailable,
           SignatureValidationFailed]

- gives: container-config
  after: *reason
  needs_it: true
  errors: [CreateContainerConfigError, CreateContainerError, RunContainerError, PreCreateHookError, PreStartHookError,
           PostStartHookError]

- {gives: crash-loop, after: *reason, needs_it: true, errors: [CrashLoopBackOff]}

- {none: Every pod passes through it., after: *reason, errors: [ContainerCreating, PodInitializing]}

- none: It is about a container that stops or changes, which the kubelet tries again.
  after: *reason
  errors: [KillContainerError, KillPodSandboxError, RemoveContainerError, ResizePodInPlaceError, ContainerStatusUnknown]

- gives: runs-as-root
  after: &event "Reason: CreateContainerConfigError\nWarning Failed 2m (x9 over 4m) kubelet Error: "
  errors:
    - 'container has runAsNonRoot and image will run as root (pod: "a_web(0a)", container: a)'
    - 'container has runAsNonRoot and image has non-numeric user (app), cannot verify user is non-root'
    - 'container has runAsNonRoot and image has an invalid user id (-1). (Must be 1-(2147483647))'
    - "container's runAsUser breaks non-root policy (pod: \"a_web(0a)\", container: a)"

- gives: container-config
  after: *event
  needs_it: true
  errors: [secret "a" not found, configmap "a" not found, "couldn't find key a in Secret web/a"]

- gives: image-pull
  errors:
    - 'Failed to inspect image "a:1": rpc error'
    - 'Warning Failed 2m kubelet Error: ImagePullBackOff'
    - 'container "a" in pod "a" is waiting to start: trying and failing to pull image'

- gives: sandbox-failed
  errors:
    - 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox'
    - 'failed to "CreatePodSandbox" for "a_web(0a)" with CreatePodSandboxError: "no"'
    - 'failed to "ConfigPodSandbox" for "a_web(0a)" with ConfigPodSandboxError: "no"'

# klipper-helm, which is the script of helm-controller's Job. Older versions call Helm `helm_v3`.

- gives: owner-uninstalled
  errors:
    - Uninstalling failed helm chart
    - "+ echo 'Uninstalling failed helm_v3 chart'\n+ helm_v3 uninstall shop --namespace web --wait\nrelease \"shop\" uninstalled\n+ echo Deleted"
    - "$ kubectl logs job/helm-install-shop\n+ helm_v3 uninstall shop --namespace web --wait"
    - "+ LINE=shop-1.0.0,failed\n+ helm_v3 uninstall shop --namespace web --wait"
    - "+ [[ failed =~ ^(deleted|failed|null|unknown)$ ]]\n+ helm uninstall shop --namespace web --wait"
    - "Previous helm job was interrupted, updating status from pending-install to failed\n+ helm uninstall shop --namespace web --wait"
    - "+ helm_v3 uninstall shop --namespace web\nrelease \"shop\" uninstalled\n+ helm_v3 install shop /tmp/shop.tgz"

- gives: owner-gave-up
  errors:
    - Release status is 'failed' and failure policy is 'abort'; waiting for operator intervention
    - Release status is 'failed' and failure policy is 'abort', not 'reinstall'; waiting for operator intervention
    - Unknown failure policy 'keep'
    - Helm v2 is EOL effective 2020-11-13; upgrade your chart to helm v3

- gives: helm-uninstalling
  errors:
    - + LINE=shop-1.0.0,uninstalling
    - "+ LINE=1.0.0,uninstalling\n+ helm_v3 install --set-string a.b=c shop /tmp/shop.tgz\nError: INSTALLATION FAILED: cannot re-use a name that is still in use"

- gives: helm-pending
  errors: ["+ LINE=1.0.0,pending-install\n+ helm_v3 install shop /tmp/shop.tgz\nError: cannot re-use a name that is still in use"]

- gives: helm-failed
  errors: ["+ LINE=1.0.0,superseded\n+ helm_v3 install shop /tmp/shop.tgz\nError: cannot re-use a name that is still in use"]

- none: The script goes on by itself, and Helm's next lines show how that ends.
  errors:
    - Previous helm job was interrupted, updating status from pending-upgrade to failed
    - "Resetting helm release status from 'pending-upgrade' to 'failed'\nRetrying upgrade of helm chart"
    - Upgrading shop from failed state
    - "Already installed shop\nUpgrading helm chart"
    - "+ helm status --namespace web shop --output json\nError: release: not found\n+ echo 'Installing helm chart'"
    - chart path is a url, skipping repo update
    - KUBERNETES_SERVICE_HOST is using IPv6

- none: The Job does what the HelmChart asks, or leaves the work to a newer Job.
  errors:
    - "+ LINE=shop-1.0.0,failed\n+ echo 'Uninstalling helm_v3 chart'\n+ helm_v3 uninstall shop --namespace web --wait"
    - No helm chart installed; nothing to delete
    - Current release revision 3 does not match expected revision 2

# The status of a Harvester Addon.

- gives: addon-failed
  errors:
    - addon deployment job helm-install-shop failed
    - addon disable job helm-delete-shop failed
    - helmChart shop exists and is now owned by Addon shop. cannot proceed further
    - 'status: AddonDeployFailed'
    - "- reason: Error\n  status: \"True\"\n  type: OperationFailed"
    - '{"status":"True","type":"OperationFailed"}'
    - "Status: True\nType: OperationFailed"

- none: It is no failure. An add-on that has failed keeps its state, and gets the condition above.
  after: 'status: '
  errors: [AddonEnabling, AddonUpdating, AddonDisabling, AddonDeploySuccessful, AddonDisabled, "\"False\"\ntype: OperationFailed"]

- none: The controller logs it, and tries again.
  errors:
    - waiting for job to be populated on helmchart shop
    - 'error deploying helmChart: error creating helmchart object EOF'
    - 'error deleting helm chart: EOF'
    - error querying helmchart EOF
