# Values for the prometheus-adapter Helm chart. The seconds waited in a second are the mean number
# of pages in the queue, which is steadier than a gauge read now and then.
rules:
  custom:
    - seriesQuery: quadtext_queue_wait_seconds_sum{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {matches: ^quadtext_queue_wait_seconds_sum$, as: quadtext_queue_pressure}
      metricsQuery: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[1m]))
