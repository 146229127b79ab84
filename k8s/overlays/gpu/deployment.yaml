apiVersion: apps/v1
kind: Deployment
metadata:
  name: quadtext
  namespace: quadtext
spec:
  strategy:
    # A new pod could not start before an old one has freed its GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: quadtext
          resources:
            # 8 cores give seven serving processes and their parent. Each may take 3 GiB at worst.
            requests: {cpu: "8", memory: 8Gi}
            limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: 1}
          # The first start builds the engines, and every start warms the GPU.
          startupProbe: {periodSeconds: 5, failureThreshold: 240}
          volumeMounts: [{name: engines, mountPath: /var/cache/quadtext}]
      volumes:
        - name: engines
          emptyDir: {sizeLimit: 2Gi}
