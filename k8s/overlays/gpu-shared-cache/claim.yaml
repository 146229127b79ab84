apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quadtext-engines
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 2Gi}
