# docker compose up                                 the CPU service, on 127.0.0.1:8000
# docker compose --profile gpu up quadtext-gpu      the GPU service, on 127.0.0.1:8001
# docker compose --profile monitoring up            adds Prometheus (9090) and Grafana (3000)
# docker compose --profile load run --rm locust     a load test, which stops by itself
name: quadtext

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  restart: unless-stopped
  stop_grace_period: 35s
  environment:
    QUADTEXT_API_KEYS: ${QUADTEXT_API_KEYS:-}
    QUADTEXT_CORS_ORIGINS: ${QUADTEXT_CORS_ORIGINS:-}
    QUADTEXT_MODEL: ${QUADTEXT_MODEL:-}
    # For Prometheus, which has no API key. It is not published.
    QUADTEXT_METRICS_PORT: 9464

services:
  quadtext:
    <<: *service
    image: quadtext:cpu
    pull_policy: build
    build: {context: ., dockerfile: docker/cpu.Dockerfile}
    ports: ["127.0.0.1:8000:8000"]

  quadtext-gpu:
    <<: *service
    profiles: [gpu]
    image: quadtext:gpu
    pull_policy: build
    build: {context: ., dockerfile: docker/gpu.Dockerfile}
    ports: ["127.0.0.1:8001:8000"]
    volumes: ["engines:/var/cache/quadtext"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  prometheus:
    <<: *confined
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]

  grafana:
    <<: *confined
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/quadtext.json
    volumes:
      - ./docker/grafana/datasource.yml:/etc/grafana/provisioning/datasources/quadtext.yml:ro
      - ./docker/grafana/dashboard.json:/etc/grafana/dashboards/quadtext.json:ro
      - grafana:/var/lib/grafana

  locust:
    <<: *confined
    profiles: [load]
    build: {context: ., dockerfile: docker/locust.Dockerfile}
    # It shares the service's network, and so tests over loopback.
    network_mode: service:quadtext
    depends_on:
      quadtext: {condition: service_healthy}
    environment:
      LOCUST_SCENARIO: ${SCENARIO:-steady}
      QUADTEXT_API_KEYS: ${QUADTEXT_API_KEYS:-}

volumes:
  engines:
  metrics:
  grafana:
