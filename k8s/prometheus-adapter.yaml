# Values for the prometheus-adapter Helm chart. The seconds waited in a second are the mean number
# of pages and requests that wait, which is steadier than a gauge read now and then.

# The adapter forgets a metric that has no sample within this time.
metricsRelistInterval: 3m
rules:
  custom:
    - seriesQuery: quadtext_waiting_seconds_total{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {matches: ^quadtext_waiting_seconds_total$, as: quadtext_queue_pressure}
      # From the last two samples. At a scrape a minute, three minutes hold two even if one fails.
      metricsQuery: sum by (<<.GroupBy>>) (irate(<<.Series>>{<<.LabelMatchers>>}[3m]))
