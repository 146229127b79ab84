apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quadtext
resources: [../../base]
images:
  - {name: quadtext, newTag: gpu}
patches:
  - path: deployment.yaml
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 4}
      - {op: replace, path: /spec/metrics/0/pods/target/averageValue, value: "16"}
