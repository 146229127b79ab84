apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quadtext
labels:
  - pairs: {app.kubernetes.io/name: quadtext}
    includeSelectors: true
resources: [namespace.yaml, deployment.yaml, service.yaml, scaling.yaml]
