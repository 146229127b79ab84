global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: quadtext
    # The service's metrics port, which asks for no API key.
    # Names are looked up each time, so a service that is not started is not a target.
    dns_sd_configs:
      - {names: [quadtext, quadtext-gpu], type: A, port: 9464}
