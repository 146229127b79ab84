apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: quadtext
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: quadtext}
---
# The metric comes from prometheus-adapter, with the rule in ../prometheus-adapter.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: quadtext
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: quadtext}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Pods
      pods:
        metric: {name: quadtext_queue_pressure}
        target: {type: AverageValue, averageValue: "2"}
  behavior:
    scaleUp: {stabilizationWindowSeconds: 30}
    scaleDown: {stabilizationWindowSeconds: 300}
