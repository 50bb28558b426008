# Starts rayjob.yaml every night, and ends as it does, so that an alert on failed Jobs covers it.
# KubeRay's own RayCronJob is switched off by default, and lets runs overlap.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: clozetag-nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: clozetag-nightly
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            seccompProfile: {type: RuntimeDefault}
          # Three steps in a row, as the image has no shell.
          initContainers:
            - &kubectl
              name: start
              image: rancher/kubectl:v1.34.1
              command: [kubectl, replace, --force, --filename=/job/rayjob.yaml]
              volumeMounts:
                - {name: job, mountPath: /job, readOnly: true}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: 10m, memory: 64Mi}
                limits: {memory: 256Mi}
            - <<: *kubectl
              name: wait
              command: [kubectl, wait, rayjob/clozetag-annotate, "--for=jsonpath={.status.endTime}", --timeout=23h]
          containers:
            - <<: *kubectl
              name: check
              command: [kubectl, wait, rayjob/clozetag-annotate, "--for=jsonpath={.status.jobStatus}=SUCCEEDED", --timeout=0]
          volumes:
            - name: job
              configMap: {name: clozetag-rayjob}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clozetag-nightly
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: clozetag-nightly
rules:
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create] # Kubernetes cannot limit this verb to a name.
  - apiGroups: [ray.io]
    resources: [rayjobs]
    resourceNames: [clozetag-annotate]
    verbs: [get, list, watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: clozetag-nightly
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: clozetag-nightly}
subjects:
  - {kind: ServiceAccount, name: clozetag-nightly}
