apiVersion: v1
kind: Service
metadata:
  name: quadtext
spec:
  ports: [{name: http, port: 80, targetPort: http}]
