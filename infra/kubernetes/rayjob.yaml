# One night's run, on a cluster that KubeRay makes for it and deletes after it.
# Edit the image, the entrypoint's settings and the number of workers.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: clozetag-annotate
spec:
  entrypoint: >-
    python /app/jobs/annotate_corpus.py
    input=s3://news/raw output=s3://news/tags model=models:/news@champion device=cuda
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 60
  # 22 hours. A run that is stopped here is carried on by the next.
  activeDeadlineSeconds: 79200
  # Status 3 (published, with rejects) fails the job too, and trying again would not mend it.
  backoffLimit: 0
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # The head runs the driver alone.
      template:
        spec:
          automountServiceAccountToken: false
          securityContext: &pod-security
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ray-head
              image: &image clozetag:0.3.0.dev0
              envFrom: &environment
                - secretRef: {name: clozetag}
              securityContext: &container-security
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            automountServiceAccountToken: false
            securityContext: *pod-security
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: *image
                envFrom: *environment
                securityContext: *container-security
                resources:
                  requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
