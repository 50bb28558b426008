# The schedule, with rayjob.yaml as the job that it starts: kubectl apply -k infra/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nightly.yaml
configMapGenerator:
  - name: clozetag-rayjob
    files: [rayjob.yaml]
