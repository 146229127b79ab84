apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
images:
  - {name: quadtext, newTag: cpu}
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources
        # The CPU limit also sets the number of threads.
        value:
          requests: {cpu: "2", memory: 1Gi}
          limits: {cpu: "2", memory: 4Gi}
