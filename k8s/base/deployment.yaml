apiVersion: apps/v1
kind: Deployment
metadata:
  name: quadtext
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      # Service links would set QUADTEXT_PORT to the URL of the service of the same name.
      enableServiceLinks: false
      # The pause below, the 25 s drain, and time to exit.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: quadtext}
      containers:
        - name: quadtext
          image: quadtext
          ports: [{name: http, containerPort: 8000}, {name: metrics, containerPort: 9464}]
          # Metrics need no API key on this port, which the Service leaves out.
          env: [{name: QUADTEXT_METRICS_PORT, value: "9464"}]
          envFrom:
            - configMapRef: {name: quadtext, optional: true}
            - secretRef: {name: quadtext, optional: true}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Serve on while the cluster takes the pod out of its endpoints.
            preStop: {sleep: {seconds: 5}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
