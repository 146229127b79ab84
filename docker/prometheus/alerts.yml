groups:
  - name: quadtext
    rules:
      - alert: QuadtextDown
        expr: (sum(up{job="quadtext"}) or vector(0)) < 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No replica answers.}
      - alert: QuadtextFailing
        expr: >-
          (sum(rate(quadtext_requests_total{status=~"500|504"}[5m])) or vector(0))
          / sum(rate(quadtext_requests_total{route=~"/detect|/proposals|/heatmap"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 1% of uploads fail or pass their deadline.}
      - alert: QuadtextOverloaded
        expr: sum(rate(quadtext_drops_total{reason=~"queue_full|upload_budget"}[5m])) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Requests are being refused. Add replicas.}
      - alert: QuadtextQueueSlow
        expr: >-
          sum(rate(quadtext_waiting_seconds_total[5m]))
          / sum(rate(quadtext_stage_seconds_count{stage="decode"}[5m])) > 2
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The mean page waits over two seconds. Add replicas.}
      - alert: QuadtextBackendFailed
        expr: max by (backend) (quadtext_backend_failed) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.backend }} failed to start, and a slower back end serves. See /info."}
